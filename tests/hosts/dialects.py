"""The four HTTP APIs through which the hosts talk to a model.

Each class knows where its API's requests list the tools and carry the tools' results, and how an
answer is streamed back.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

Json = dict[str, Any]

# All that the model ever says. Claude Code asks again for a summary that lacks these tags.
TEXT = "<summary>That is all.</summary>"


@dataclass(frozen=True)
class Tool:
    """A tool that a request offers. Only OpenAI's Responses API groups tools in namespaces."""

    name: str
    namespace: str | None = None


@dataclass(frozen=True)
class Answer:
    """What the model says to one request: a call of `tool` if there is one, or else plain text."""

    id: str
    input_tokens: int
    tool: Tool | None = None
    arguments: Json | None = None


class Dialect(Protocol):
    """One API."""

    def tools(self, request: Json) -> Iterator[Tool]:
        """The tools that the request offers."""
        ...

    def results(self, request: Json) -> Iterator[tuple[str, object]]:
        """Each tool result in the request, after the id of the answer that asked for it."""
        ...

    def stream(self, answer: Answer) -> str:
        """The answer as server-sent events."""
        ...


def named_events(*events: Json) -> str:
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def unnamed_event(event: Json) -> str:
    return f"data: {json.dumps(event)}\n\n"


class AnthropicMessages:
    """What Claude Code speaks."""

    def tools(self, request: Json) -> Iterator[Tool]:
        for tool in request.get("tools", []):
            yield Tool(tool["name"])

    def results(self, request: Json) -> Iterator[tuple[str, object]]:
        for message in request["messages"]:
            if isinstance(message["content"], str):
                continue
            for block in message["content"]:
                if block["type"] == "tool_result":
                    yield block["tool_use_id"], block["content"]

    def stream(self, answer: Answer) -> str:
        if answer.tool:
            block = {"type": "tool_use", "id": answer.id, "name": answer.tool.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}
            stop_reason = "tool_use"
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": TEXT}
            stop_reason = "end_turn"
        usage = {"input_tokens": answer.input_tokens, "output_tokens": 1}
        message = {
            "type": "message",
            "id": f"message_{answer.id}",
            "role": "assistant",
            "model": "scripted",
            "content": [],
            "usage": usage,
        }
        return named_events(
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
            {"type": "message_stop"},
        )


class OpenAiResponses:
    """What Codex speaks."""

    def tools(self, request: Json) -> Iterator[Tool]:
        for tool in request.get("tools", []):
            if tool["type"] == "namespace":
                for member in tool["tools"]:
                    yield Tool(member["name"], namespace=tool["name"])
            elif tool["type"] == "function":
                yield Tool(tool["name"])

    def results(self, request: Json) -> Iterator[tuple[str, object]]:
        for item in request["input"]:
            if item.get("type") == "function_call_output":
                yield item["call_id"], item["output"]

    def stream(self, answer: Answer) -> str:
        item: Json
        if answer.tool:
            item = {
                "type": "function_call",
                "call_id": answer.id,
                "name": answer.tool.name,
                "namespace": answer.tool.namespace,
                "arguments": json.dumps(answer.arguments),
            }
        else:
            content = [{"type": "output_text", "text": TEXT}]
            item = {"type": "message", "role": "assistant", "content": content}
        usage = {
            "input_tokens": answer.input_tokens,
            "output_tokens": 1,
            "total_tokens": answer.input_tokens + 1,
        }
        return named_events(
            {"type": "response.created", "response": {"id": answer.id}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": answer.id, "usage": usage}},
        )


class OpenAiChat:
    """What opencode speaks to a provider that is compatible with OpenAI's."""

    def tools(self, request: Json) -> Iterator[Tool]:
        for tool in request.get("tools", []):
            yield Tool(tool["function"]["name"])

    def results(self, request: Json) -> Iterator[tuple[str, object]]:
        for message in request["messages"]:
            if message["role"] == "tool":
                yield message["tool_call_id"], message["content"]

    def stream(self, answer: Answer) -> str:
        choice: Json
        if answer.tool:
            function = {"name": answer.tool.name, "arguments": json.dumps(answer.arguments)}
            call = {"index": 0, "id": answer.id, "type": "function", "function": function}
            choice = {"index": 0, "delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
        else:
            choice = {"index": 0, "delta": {"content": TEXT}, "finish_reason": "stop"}
        usage = {"prompt_tokens": answer.input_tokens, "completion_tokens": 1}
        chunk = {"id": answer.id, "choices": [choice], "usage": usage}
        return unnamed_event(chunk) + "data: [DONE]\n\n"


class GeminiContent:
    """What Gemini CLI speaks."""

    def tools(self, request: Json) -> Iterator[Tool]:
        for group in request.get("tools", []):
            for function in group.get("functionDeclarations", []):
                yield Tool(function["name"])

    def results(self, request: Json) -> Iterator[tuple[str, object]]:
        for content in request["contents"]:
            for part in content["parts"]:
                if result := part.get("functionResponse"):
                    yield result["id"], result["response"]

    def stream(self, answer: Answer) -> str:
        part: Json
        if answer.tool:
            call = {"id": answer.id, "name": answer.tool.name, "args": answer.arguments}
            part = {"functionCall": call}
        else:
            part = {"text": TEXT}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": answer.input_tokens, "candidatesTokenCount": 1}
        return unnamed_event({"candidates": [candidate], "usageMetadata": usage})
