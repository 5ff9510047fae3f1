"""Codex's default sandbox, in which a command has no network and can write few folders."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from hosts import Codex
from machine import Machine


@pytest.fixture
def relay(machine: Machine) -> Iterator[str]:
    """Runs a relay on a free port, and yields its URL."""
    with machine.start("braid", "relay", "--listen", "127.0.0.1:0") as server:
        assert server.stdout
        yield server.stdout.readline().split()[-1]


def test_without_setup_the_error_names_the_command(machine: Machine) -> None:
    codex = Codex(machine)
    codex.trust_project()
    create = codex.shell("braid create 'Mend the loom'")

    codex.run(create)

    assert create.result and "braid setup codex --write" in create.result
    assert not machine.titles()


def test_the_shell_claims_and_closes_a_strand(machine: Machine) -> None:
    strand = machine.braid("create", "Mend the loom")["id"]
    codex = Codex(machine)
    codex.set_up()
    claim = codex.shell("braid claim --json")

    codex.run(claim, codex.shell(f"braid close {strand}"))

    assert claim.json()["strand"]["status"] == "in_progress"
    assert machine.braid("show", strand)["status"] == "closed"


def test_the_shell_can_write_only_this_skein(machine: Machine, relay: str) -> None:
    machine.run("braid", "node", "init", "--name", "ada", "--relay", relay)
    store = Path(machine.braid("config")["store"])
    data_folder = machine.home / ".local/share/braid"
    folders = [store, store.parent, data_folder, data_folder / "node"]
    assert all(folder.is_dir() for folder in folders)
    codex = Codex(machine)
    codex.set_up()
    writes = [codex.shell(f"touch {folder}/written") for folder in folders]

    codex.run(*writes)

    assert all(write.result for write in writes)
    assert [folder for folder in folders if (folder / "written").exists()] == [store]


def test_the_mcp_server_syncs_for_the_shell(machine: Machine, relay: str) -> None:
    machine.run("braid", "sync", "--server", relay)
    codex = Codex(machine)
    codex.set_up()
    port = relay.rpartition(":")[2]
    connect = codex.shell(f"true </dev/tcp/127.0.0.1/{port} || echo no network")
    # The server connects in the background. It must do so with no tool being called.
    await_server = codex.shell("until braid sync; do sleep 0.2; done")
    create = codex.shell("braid create 'Mend the loom' --json --require-sync; echo exit=$?")
    claim = codex.shell("braid claim --json")

    codex.run(connect, await_server, create, claim)

    assert connect.result and "no network" in connect.result
    assert create.result and "exit=0" in create.result
    assert claim.json()["sync"] == "confirmed"
    assert not claim.json().get("provisional")
