"""A made-up user's machine: a fresh home, and a git repository in it."""

import json
import os
import shutil
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# Only a command that hangs takes this long.
TIMEOUT_SECONDS = 300


class Machine:
    """Runs commands in the project, with none of the real user's environment."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.project = home / "project"
        self.project.mkdir(parents=True)
        programs = home / "bin"
        programs.mkdir()
        (programs / "braid").symlink_to(os.environ["BRAID_UNDER_TEST"])
        for name in ("node", "git"):
            (programs / name).symlink_to(shutil.which(name) or name)
        self.environment = {
            "HOME": str(home),
            "PATH": f"{programs}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "dumb",
        }
        self.write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n")
        self.run("git", "init", "--quiet")

    def write(self, path: str, text: str) -> None:
        """Writes a file, whose path is relative to the home."""
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def run(self, *command: str | Path, variables: Mapping[str, str] | None = None) -> str:
        """Runs a command that must succeed, and returns its stdout."""
        require_loopback_only()
        finished = subprocess.run(
            command,
            cwd=self.project,
            env={**self.environment, **(variables or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        # pytest shows this if the test fails.
        print("$", *command, f"\n{finished.stdout}{finished.stderr}")
        finished.check_returncode()
        return finished.stdout

    @contextmanager
    def start(self, *command: str | Path) -> Iterator[subprocess.Popen[str]]:
        """Runs a server until the block ends."""
        require_loopback_only()
        with subprocess.Popen(
            command,
            cwd=self.project,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            try:
                yield server
            finally:
                server.terminate()

    def braid(self, *arguments: str) -> Any:
        """Runs braid as the user would at a terminal, and returns its JSON."""
        return json.loads(self.run("braid", "--json", *arguments))

    def titles(self) -> set[str]:
        """The titles of the strands that are not closed."""
        return {strand["title"] for strand in self.braid("list")}


def require_loopback_only() -> None:
    """Refuses to go on where a host could reach its maker's servers, or any others."""
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        raise RuntimeError(f"found the network interfaces {interfaces}; use tests/hosts/run")
