"""The fixtures that more than one file of tests uses."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from machine import BRAID, MAX_ENTRY_BYTES, Machine
from repository import Repository


@pytest.fixture
def relay(tmp_path: Path) -> Iterator[str]:
    """Runs a relay on a free port, and yields its URL."""
    command = [BRAID, "relay", "--listen", "127.0.0.1:0", "--database", str(tmp_path / "relay.db")]
    command += ["--max-entry-bytes", str(MAX_ENTRY_BYTES)]
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            line = process.stdout.readline()
            assert line.startswith("listening on ws://127.0.0.1:")
            yield line.split()[-1]
        finally:
            process.kill()


@pytest.fixture
def remote(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Repository:
    """An empty bare repository."""
    # The client also runs inside this process, where git would read the developer's settings.
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    return Repository(tmp_path / "remote.git")


@pytest.fixture
def alice(tmp_path: Path, sync_server: str) -> Machine:
    """A machine with a new, empty skein that the sync server already has."""
    machine = Machine(tmp_path / "alice", sync_server)
    machine.start_skein()
    return machine


@pytest.fixture
def sync_server(remote: Repository) -> str:
    """Where `alice` keeps her log. The tests of a relay override this."""
    return remote.sync_server
