"""A model that follows a script, served on loopback, which keeps what the host sends it."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from dialects import Answer, Dialect, Json

FEW_TOKENS = 100
MORE_TOKENS_THAN_FIT = 2_000_000


@dataclass
class Call:
    """One step of a script. The model fills in `was_made` and `result`."""

    tool: str
    """The end of the tool's name, since each host adds a prefix of its own."""
    arguments: Json = field(default_factory=dict)
    fills_context: bool = False
    """Whether to report the context as full, which makes the host compact it."""
    was_made: bool = False
    """False if the host did not offer the tool, or ended the conversation first."""
    result: str | None = None
    """What the host told the model of the call, if anything."""

    def json(self) -> Any:
        """The JSON object in the result, without what the host put around it."""
        assert self.result and "{" in self.result, f"{self} gave no JSON"
        value, _ = json.JSONDecoder().raw_decode(self.result, self.result.index("{"))
        return value


def text_of(value: object) -> str:
    """Every string in a JSON value, one after another, with no JSON escapes."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(text_of(item) for item in value)
    return value if isinstance(value, str) else ""


class ScriptedModel:
    """Makes the script's calls, one for each turn, and then ends the conversation."""

    def __init__(self, dialect: Dialect, script: Sequence[Call]) -> None:
        self.turns: list[str] = []
        """The text of each request, but for its tools. A title or a summary is not a turn."""
        self._dialect = dialect
        self._calls_to_make = list(script)
        self._calls_made: dict[str, Call] = {}
        self._answers = 0
        self._summary_is_due = False
        self._lock = threading.Lock()

    def answer(self, request: Json) -> str:
        """Records a request, and returns the events that answer it."""
        with self._lock:
            self._record_results(request)
            return self._dialect.stream(self._next_answer(request))

    def _record_results(self, request: Json) -> None:
        for answer_id, result in self._dialect.results(request):
            for made_id, call in self._calls_made.items():
                # Gemini CLI puts the tool's name before the id.
                if answer_id.endswith(made_id) and call.result is None:
                    call.result = text_of(result)

    def _next_answer(self, request: Json) -> Answer:
        self._answers += 1
        answer_id = f"answer_{self._answers}"
        offered = list(self._dialect.tools(request))
        if not offered or self._summary_is_due:
            self._summary_is_due = False
            return Answer(answer_id, FEW_TOKENS)

        self.turns.append(text_of({**request, "tools": None}))
        while self._calls_to_make:
            call = self._calls_to_make.pop(0)
            for tool in offered:
                if tool.name.endswith(call.tool):
                    call.was_made = True
                    self._calls_made[answer_id] = call
                    self._summary_is_due = call.fills_context
                    tokens = MORE_TOKENS_THAN_FIT if call.fills_context else FEW_TOKENS
                    return Answer(answer_id, tokens, tool, call.arguments)
        return Answer(answer_id, FEW_TOKENS)


@contextmanager
def serve(model: ScriptedModel) -> Iterator[str]:
    """Serves the model on a free port of loopback, and yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if not request.get("stream") and ":stream" not in self.path:
                # Hosts stream their turns, and do without the rest, such as counting tokens.
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            body = model.answer(request).encode()
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
