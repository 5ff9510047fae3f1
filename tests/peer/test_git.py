"""Tests the client beside a real braid, with the log in a bare repository."""

import json
import random
from base64 import b85encode
from dataclasses import replace
from pathlib import Path

import pytest

import strand
from git_remote import parse_sync_server
from machine import Machine, grant_count
from repository import Repository
from wire import Keys, Refusal

MIB = 1 << 20


def without_fetching(machine: Machine) -> Machine:
    """Returns the same machine, on which braid fetches only after a push has failed."""
    return replace(machine, extra_env={"BRAID_FETCH_INTERVAL": "86400"})


def write_script(path: Path, body: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("ending", "folder"),
    [
        ("", "refs/braid"),
        ("#branch", "refs/heads/braid"),
        ("#branch=team/issues", "refs/heads/team/issues"),
    ],
)
def test_each_sees_the_writes_of_the_other(
    tmp_path: Path, remote: Repository, ending: str, folder: str
) -> None:
    alice = Machine(tmp_path / "alice", remote.sync_server + ending)
    alice.start_skein()
    from_braid = alice.braid("create", "From braid")
    from_client = alice.client("create", "From Python").decode().strip()
    alice.client("edit", from_braid, "notes", "by Python")
    alice.braid("update", from_client, "--notes", "by braid")
    alice.client("claim", from_client)

    records = alice.agreed_records()
    assert records[from_braid]["notes"] == "by Python"
    assert records[from_client]["notes"] == "by braid"
    assert records[from_client]["status"] == "in_progress"
    assert remote.ref() == f"{folder}/{Keys(alice.doc_id).address.hex()}"


def test_a_remote_may_be_named_by_a_url(alice: Machine, remote: Repository) -> None:
    by_url = replace(alice, url=f"git+{remote.path.as_uri()}")
    by_url.client("create", "Work")
    assert len(alice.agreed_records()) == 1


def test_a_path_may_have_a_hash_sign_before_the_ending(tmp_path: Path) -> None:
    remote = Repository(tmp_path / "c#.git")
    alice = Machine(tmp_path / "alice", remote.sync_server + "#branch")
    alice.start_skein()
    alice.client("create", "Work")
    assert len(alice.agreed_records()) == 1


def test_a_commit_of_the_client_looks_like_one_of_braid(alice: Machine, remote: Repository) -> None:
    # None of these settings may reach the commit, or stop the push.
    write_script(alice.home / "hooks" / "pre-push", "exit 1")
    (alice.home / ".gitconfig").write_text(
        "[user]\nname = Alice\nemail = alice@invalid\n"
        "[commit]\ngpgSign = true\n"
        "[push]\ngpgSign = true\n"
        "[i18n]\ncommitEncoding = latin1\n"
        f"[core]\nhooksPath = {alice.home / 'hooks'}\n"
    )
    alice.extra_env = {"TZ": "EST5"}
    alice.client("create", "Work")

    by_braid, by_client = remote.commits()
    details = ("show", "--name-only", "--date=format:%z", "--format=%an %ae %ad %cn %ce %cd %e %B")
    assert remote.text(*details, by_client) == remote.text(*details, by_braid)
    assert remote.file(by_client).startswith(remote.first_line())


def test_the_client_leaves_the_repository_of_a_hook_alone(alice: Machine, tmp_path: Path) -> None:
    own = Repository(tmp_path / "own.git")
    alice.extra_env = {"GIT_DIR": str(own.path), "GIT_OBJECT_DIRECTORY": str(own.path / "objects")}
    alice.client("create", "Work")
    assert own.text("cat-file", "--batch-all-objects", "--batch-check") == ""


def test_the_client_wins_a_claim_that_it_pushes_first(alice: Machine) -> None:
    strand_id = alice.braid("create", "Work")
    with alice.join() as skein:
        skein.claim(strand_id)
    # braid has not read the client's claim yet, so it asks for the same slot.
    behind = without_fetching(alice)
    assert json.loads(behind.braid("show", strand_id, "--json"))["status"] == "open"
    # braid refuses and names the holder, which fails the assertion in `Machine.run`.
    with pytest.raises(AssertionError, match="peer"):
        behind.braid("claim", strand_id)
    assert alice.agreed_records()[strand_id]["assignee"] == "peer"
    with alice.join() as newcomer:
        assert grant_count(newcomer, strand_id) == 1


def test_the_client_leaves_out_an_id_that_a_rival_has_taken(
    alice: Machine, remote: Repository
) -> None:
    strand_id = alice.braid("create", "Work")
    with alice.join() as skein:
        alice.braid("claim", strand_id)
        commits_before = remote.commits()
        assert not skein.try_claim(strand_id, slot=1)
    assert remote.commits() == commits_before


def test_the_client_retries_an_overtaken_push(alice: Machine, remote: Repository) -> None:
    with alice.join() as skein:
        first = alice.braid("create", "First")
        overtaking_commit = remote.commits()[-1]
        second = skein.create("Second")
        assert skein.record(first)["title"] == "First"
    assert remote.commits()[-2] == overtaking_commit
    assert set(alice.agreed_records()) == {first, second}


def test_braid_retries_a_push_that_the_client_overtook(alice: Machine) -> None:
    first = alice.client("create", "First").decode().strip()
    behind = without_fetching(alice)
    assert behind.braid("export") == ""
    second = behind.braid("create", "Second", "--require-sync")
    with alice.join() as skein:
        assert set(skein.docs) == {first, second}


def test_a_refused_push_is_an_error_in_the_words_of_the_host(
    alice: Machine, remote: Repository
) -> None:
    write_script(remote.path / "hooks" / "pre-receive", "echo 'not on Sundays' >&2; exit 1")
    with alice.join() as skein:
        with pytest.raises(Refusal, match="not on Sundays"):
            skein.create("Work")
        assert skein.export() == b""


def test_the_client_does_not_push_to_a_rewound_log(alice: Machine, remote: Repository) -> None:
    [first_commit] = remote.commits()
    strand_id = alice.braid("create", "Work")
    with alice.join() as skein:
        remote.move_ref(first_commit)
        with pytest.raises(Refusal, match="rewound"):
            skein.edit(strand_id, {"notes": "lost"})
    assert remote.commits() == [first_commit]


def test_the_client_does_not_push_to_a_deleted_log(alice: Machine, remote: Repository) -> None:
    strand_id = alice.braid("create", "Work")
    with alice.join() as skein:
        remote.git("update-ref", "-d", remote.ref())
        with pytest.raises(Refusal, match="deleted"):
            skein.edit(strand_id, {"notes": "lost"})
    with pytest.raises(Refusal, match="does not have this skein"), alice.join():
        pass
    # braid has a store, from which it fills the log again.
    assert list(alice.agreed_records()) == [strand_id]


def test_braid_reads_an_upload_of_several_commits(alice: Machine, remote: Repository) -> None:
    # A fact that braid does not know makes the batch large. braid reads one faster than prose.
    ballast = random.Random(0).randbytes(8 * MIB)
    with alice.join() as skein:
        record = skein.record(skein.create("Small")) | {"id": "large"}
        count_before = len(remote.commits())
        skein.send_batch([(":ballast", ballast), ("large", strand.first_content(record))])
    assert len(remote.commits()) == count_before + 2
    # A batch is applied whole, so braid has this strand only if it has read both commits.
    assert json.loads(alice.braid("show", "large", "--json"))["title"] == "Small"


def test_the_client_reads_an_upload_of_several_commits(alice: Machine, remote: Repository) -> None:
    # Each text is within the limit on prose, and together they compress to more than 8 MiB.
    source = random.Random(0)
    texts = {f"x-{n}": b85encode(source.randbytes(800_000)).decode() for n in range(12)}
    lines = [json.dumps({"id": name, "title": name, "notes": texts[name]}) for name in texts]
    alice.braid("import", "-", stdin="\n".join(lines))
    assert len(remote.commits()) >= 3
    with alice.join() as skein:
        assert {name: skein.record(name)["notes"] for name in texts} == texts


def test_the_client_stops_at_a_rotation(alice: Machine, remote: Repository) -> None:
    strand_id = alice.braid("create", "Work")
    with alice.join() as skein:
        new_doc_id = json.loads(alice.braid("rotate", "--json"))["doc_id"]
        refs_before = remote.text("show-ref")
        with pytest.raises(Refusal, match="rotated"):
            skein.create("Too late")
    assert remote.text("show-ref") == refs_before
    with pytest.raises(Refusal, match="rotated"), alice.join():
        pass
    after_rotation = replace(alice, doc_id=new_doc_id)
    assert list(after_rotation.agreed_records()) == [strand_id]


def test_the_client_stops_at_a_move_until_the_skein_is_back(
    alice: Machine, remote: Repository, relay: str
) -> None:
    strand_id = alice.braid("create", "Work")
    with alice.join() as skein:
        alice.braid("sync", "--server", relay)
        commits_before = remote.commits()
        with pytest.raises(Refusal, match=f"moved to {relay}"):
            skein.create("Too late")
    assert remote.commits() == commits_before
    with pytest.raises(Refusal, match=f"moved to {relay}"), alice.join():
        pass

    on_relay = replace(alice, url=relay)
    on_relay.client("edit", strand_id, "notes", "on the relay")
    on_relay.braid("sync", "--server", remote.sync_server)
    with pytest.raises(Refusal, match=r"moved to git\+"), on_relay.join():
        pass
    assert alice.agreed_records()[strand_id]["notes"] == "on the relay"


@pytest.mark.parametrize(
    "text", ["origin", "../remote.git", "--upload-pack=/x", "ext::/x", "-o@host:x", "/x#tag"]
)
def test_only_a_url_or_an_absolute_path_is_a_remote(text: str) -> None:
    with pytest.raises(Refusal):
        parse_sync_server(f"git+{text}", address=bytes(32))


def test_an_error_does_not_show_the_password(alice: Machine) -> None:
    # This stands in for ssh. It connects to nothing, and repeats its arguments as an error.
    fake_ssh = alice.home / "ssh"
    write_script(fake_ssh, 'echo "$@" >&2; exit 1')
    alice.extra_env = {"GIT_SSH": str(fake_ssh)}
    alice.url = "git+ssh://alice:open%2Bsesame@host.invalid/remote.git"
    with pytest.raises(AssertionError, match=r"alice:\[redacted\]@host"):
        alice.client("export")
