"""How each host is started without a terminal, and pointed at the scripted model.

The user's own settings here name the model and switch off updates and telemetry. They grant no
permission, and say nothing of braid: all of that must come from `braid setup`.
"""

import json
import platform
from abc import ABC, abstractmethod
from pathlib import Path

from dialects import AnthropicMessages, Dialect, GeminiContent, Json, OpenAiChat, OpenAiResponses
from machine import Machine
from model import Call, ScriptedModel, serve

PACKAGES = Path(__file__).parent / "node_modules"
PROCESSOR = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
PROMPT = "Carry on with the work."
MADE_UP_KEY = "made-up"
# Claude Code and Codex soon begin without an MCP server that is slow to start, and offer its tools
# in a later turn. A script has no turns to spare, so on a busy machine they must wait.
SERVER_WAIT_MS = "30000"


class Host(ABC):
    """One host, as installed on one machine."""

    name: str
    """What `braid setup` calls it."""
    dialect: Dialect

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def set_up(self) -> Json:
        """Runs `braid setup`, and trusts the project if it says to. Returns its report."""
        report: Json = self.machine.braid("setup", self.name, "--write")
        if any(step.startswith("trust this") for step in report["steps"]):
            self.trust_project()
        return report

    def run(self, *script: Call) -> ScriptedModel:
        """Runs one conversation to its end, and returns the model with what it was sent."""
        model = ScriptedModel(self.dialect, script)
        with serve(model) as url:
            self.start(url)
        return model

    @abstractmethod
    def start(self, model_url: str) -> None:
        """Runs the host until it exits."""

    @abstractmethod
    def trust_project(self) -> None:
        """Records what the host records when its user agrees to trust the project."""

    @abstractmethod
    def shell(self, command: str) -> Call:
        """A call of the host's own tool for shell commands."""


class ClaudeCode(Host):
    name = "claude-code"
    dialect = AnthropicMessages()

    def start(self, model_url: str) -> None:
        variables = {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": MADE_UP_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": SERVER_WAIT_MS,
            # Otherwise the model must search for an MCP tool before it is offered.
            "ENABLE_TOOL_SEARCH": "false",
        }
        program = PACKAGES / f"@anthropic-ai/claude-code-linux-{PROCESSOR}/claude"
        self.machine.run(program, "--print", PROMPT, variables=variables)

    def trust_project(self) -> None:
        projects = {str(self.machine.project): {"hasTrustDialogAccepted": True}}
        self.machine.write(".claude.json", json.dumps({"projects": projects}))

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})


class Codex(Host):
    name = "codex"
    dialect = OpenAiResponses()
    program = PACKAGES / ".bin/codex"

    def start(self, model_url: str) -> None:
        settings = {
            "analytics.enabled": "false",
            "mcp_optional_startup_grace_ms": SERVER_WAIT_MS,
            "model": "scripted",
            "model_provider": "scripted",
            "model_providers.scripted.name": "scripted",
            "model_providers.scripted.base_url": model_url,
            "model_providers.scripted.env_key": "MODEL_KEY",
        }
        flags = [f"--config={key}={value}" for key, value in settings.items()]
        variables = {"MODEL_KEY": MADE_UP_KEY}
        self.machine.run(self.program, "exec", *flags, PROMPT, variables=variables)

    def trust_project(self) -> None:
        table = f'[projects."{self.machine.project}"]\ntrust_level = "trusted"\n'
        self.machine.write(".codex/config.toml", table)

    def trust_hooks(self) -> None:
        """Records what Codex records when its user reviews the project's hooks with `/hooks`."""
        with (self.machine.home / ".codex/config.toml").open("a") as settings:
            for hook in self._list_hooks():
                settings.write(f'[hooks.state."{hook["key"]}"]\n')
                settings.write(f'trusted_hash = "{hook["currentHash"]}"\n')

    def _list_hooks(self) -> list[Json]:
        """Asks Codex itself, as its terminal interface does, since the hash is not documented."""
        client = {"name": "braid-tests", "version": "1"}
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": client}},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.machine.project)]}},
        ]
        with self.machine.start(self.program, "app-server") as server:
            assert server.stdin and server.stdout
            for request in requests:
                print(json.dumps(request), file=server.stdin, flush=True)
            replies = map(json.loads, server.stdout)
            listing = next(reply for reply in replies if reply.get("id") == 2)
        return list(listing["result"]["data"][0]["hooks"])

    def shell(self, command: str) -> Call:
        return Call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000})


class Gemini(Host):
    name = "gemini"
    dialect = GeminiContent()

    def start(self, model_url: str) -> None:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self.machine.write(".gemini/settings.json", json.dumps(settings))
        variables = {"GOOGLE_GEMINI_BASE_URL": model_url, "GEMINI_API_KEY": MADE_UP_KEY}
        program = PACKAGES / ".bin/gemini"
        self.machine.run(program, "--model=gemini-2.5-pro", "--prompt", PROMPT, variables=variables)

    def trust_project(self) -> None:
        folders = {str(self.machine.project): "TRUST_FOLDER"}
        self.machine.write(".gemini/trustedFolders.json", json.dumps(folders))

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})


class Opencode(Host):
    name = "opencode"
    dialect = OpenAiChat()
    asks_about_everything = False
    """Whether the user has tightened opencode's default, which is to permit everything."""

    def start(self, model_url: str) -> None:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": model_url, "apiKey": MADE_UP_KEY},
            "models": {"scripted": {"limit": {"context": 200_000, "output": 8_000}}},
        }
        settings: Json = {"model": "scripted/scripted", "provider": {"scripted": provider}}
        if self.asks_about_everything:
            settings["permission"] = {"*": "ask"}
        self.machine.write(".config/opencode/opencode.json", json.dumps(settings))
        variables = {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            # Before it loads any plugin, opencode tries to fetch its own library for plugins.
            # With no network, npm's retries would take over a minute.
            "npm_config_fetch_retries": "0",
        }
        program = PACKAGES / f"opencode-linux-{PROCESSOR}/bin/opencode"
        self.machine.run(program, "run", PROMPT, variables=variables)

    def trust_project(self) -> None:
        """opencode does not ask."""

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Runs a command"})


ALL_HOSTS: list[type[Host]] = [ClaudeCode, Codex, Gemini, Opencode]
