"""That each host is briefed and can make a strand, after `braid setup HOST --write` alone."""

import pytest

from hosts import ALL_HOSTS, ClaudeCode, Codex, Gemini, Host, Opencode
from machine import Machine
from model import Call

# No script names this title, so the model can learn it only from a briefing.
WAITING = "Mend the loom"


@pytest.mark.parametrize("kind", [ClaudeCode, Gemini, Opencode])
def test_is_briefed_and_makes_a_strand(machine: Machine, kind: type[Host]) -> None:
    machine.braid("create", WAITING)
    host = kind(machine)
    host.set_up()

    model = host.run(Call("braid_create", {"title": "Made by a tool"}))

    assert WAITING in model.turns[0]
    assert "`braid prime`" in model.turns[0]
    assert machine.titles() == {WAITING, "Made by a tool"}


def test_codex_is_told_to_ask_until_its_hook_is_trusted(machine: Machine) -> None:
    machine.braid("create", WAITING)
    codex = Codex(machine)
    codex.set_up()
    prime = codex.shell("braid prime")

    model = codex.run(prime, Call("braid_create", {"title": "Made by a tool"}))

    assert WAITING not in model.turns[0]
    assert "`braid prime`" in model.turns[0]
    assert prime.result and WAITING in prime.result
    assert machine.titles() == {WAITING, "Made by a tool"}


# Gemini CLI has no hook after compaction. It is left with the advice to run `braid prime`.
@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Opencode])
def test_is_briefed_afresh_after_compaction(machine: Machine, kind: type[Host]) -> None:
    machine.braid("create", WAITING)
    deferred = machine.braid("create", "Woken later")["id"]
    machine.braid("defer", deferred)
    host = kind(machine)
    report = host.set_up()
    if isinstance(host, Codex):
        assert any("/hooks" in step for step in report["steps"])
        host.trust_hooks()
    wake = host.shell(f"braid undefer {deferred}")
    # Claude Code keeps the latest turn as it is, so it needs an earlier one to summarise.
    fill = host.shell("braid blocked")
    fill.fills_context = True

    first, before_compaction, after_compaction = host.run(wake, fill).turns

    assert WAITING in first
    assert "Woken later" not in before_compaction
    assert "Woken later" in after_compaction


@pytest.mark.parametrize("kind", ALL_HOSTS)
def test_its_server_hook_and_shell_are_one_agent(machine: Machine, kind: type[Host]) -> None:
    strand = machine.braid("create", WAITING)["id"]
    # The user's own claim has the same author, but is another agent's.
    machine.braid("claim", machine.braid("create", "Held by the user")["id"])
    host = kind(machine)
    host.set_up()
    if isinstance(host, Codex):
        host.trust_hooks()

    host.run(Call("braid_claim", {"id": strand}))
    close = host.shell(f"braid close {strand}")
    briefing = host.run(close).turns[0]

    own_claims = briefing.split("## Your claims")[1].split("##")[0]
    assert WAITING in own_claims
    assert "Held by the user" not in own_claims
    assert close.result and "warning" not in close.result
    _created, claimed, closed = machine.braid("history", strand)["changes"]
    assert claimed["agent"] == closed["agent"]
    assert closed["agent"].startswith(f"{host.name}@")
