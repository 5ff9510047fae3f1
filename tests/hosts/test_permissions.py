"""What a host still asks about after `braid setup`. With no user to ask, it refuses.

opencode ends the conversation at its first refusal, so each script has one, as its last call.
"""

from pathlib import Path

import pytest

from hosts import ALL_HOSTS, ClaudeCode, Gemini, Host, Opencode
from machine import Machine
from model import Call


@pytest.mark.parametrize("kind", ALL_HOSTS)
def test_a_command_may_create_but_not_delete(machine: Machine, kind: type[Host]) -> None:
    kept = machine.braid("create", "Kept")["id"]
    host = kind(machine)
    host.set_up()
    delete = host.shell(f"braid delete {kept}")

    host.run(host.shell("braid create Added"), delete)

    assert delete.was_made
    assert machine.titles() == {"Kept", "Added"}


@pytest.mark.parametrize("kind", ALL_HOSTS)
def test_a_tool_may_create_but_not_delete(machine: Machine, kind: type[Host]) -> None:
    kept = machine.braid("create", "Kept")["id"]
    host = kind(machine)
    entry = Path(host.set_up()["file"])
    settings = entry.read_text()
    assert '"--extended"' in settings
    entry.write_text(settings.replace('"--extended"', '"--extended", "--enable-destructive"'))
    delete = Call("braid_delete", {"ids": [kept]})

    host.run(Call("braid_create", {"title": "Added"}), delete)

    # Gemini CLI does not offer the model a tool that it would have to ask about.
    assert delete.was_made != isinstance(host, Gemini)
    assert machine.titles() == {"Kept", "Added"}


# Codex has no such rule, since its sandbox may read any file.
@pytest.mark.parametrize("kind", [ClaudeCode, Gemini, Opencode])
def test_a_command_may_quote_only_the_projects_files(machine: Machine, kind: type[Host]) -> None:
    strand = machine.braid("create", "Mend the loom")["id"]
    machine.write("project/notes.md", "From the project")
    machine.write("diary.md", "From elsewhere")
    host = kind(machine)
    host.set_up()
    quote_diary = host.shell(f"braid comment {strand} --file {machine.home}/diary.md")

    host.run(host.shell(f"braid comment {strand} --file notes.md"), quote_diary)

    assert quote_diary.was_made
    shown = machine.run("braid", "show", strand)
    assert "From the project" in shown
    assert "From elsewhere" not in shown


def test_an_opencode_that_asks_about_everything_may_still_use_braid(machine: Machine) -> None:
    opencode = Opencode(machine)
    opencode.asks_about_everything = True
    opencode.set_up()
    touch = opencode.shell("touch written")

    opencode.run(
        Call("braid_create", {"title": "By a tool"}),
        opencode.shell("braid create 'By a command'"),
        touch,
    )

    assert machine.titles() == {"By a tool", "By a command"}
    assert touch.was_made
    assert not (machine.project / "written").exists()
