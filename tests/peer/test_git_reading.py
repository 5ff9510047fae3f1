"""Tests that braid and the client read the same entries from commits that neither would write."""

import os
from collections.abc import Callable

import pytest

import strand
import wire
from git_log import GitLog
from git_remote import open_remote
from log import LogClosed
from machine import Machine
from repository import Repository
from wire import Keys, Refusal

MIB = 1 << 20
TIME = "2026-01-01T00:00:00.000000Z"
SHARED_ID = b"\xab" * wire.ENTRY_ID_BYTES


def creation(machine: Machine, name: str, entry_id: bytes | None = None, **more: str) -> bytes:
    """Returns an entry that creates the strand `name`, as it stands in a file.

    The export then shows which entries counted. `more` has more keys for the entry's line.
    """
    record = dict(id=name, title=name, status="open", priority=2, issue_type="task")
    record |= dict(created_by="peer", created_at=TIME, updated_at=TIME)
    batch = wire.join_items([(name, strand.first_content(record))])
    [plaintext] = wire.parts(batch, MIB)
    entry_id = entry_id or os.urandom(wire.ENTRY_ID_BYTES)
    body = Keys(machine.doc_id).encrypt(entry_id, plaintext)
    return wire.frame({"id": entry_id.hex(), "size": len(body), **more}, body)


def filler(size: int, **more: str) -> bytes:
    """Returns an entry that is well laid out, but does not decrypt."""
    entry_id = os.urandom(wire.ENTRY_ID_BYTES)
    return wire.frame({"id": entry_id.hex(), "size": size, **more}, bytes(size))


def widen(entry: bytes, length: int) -> bytes:
    """Pads an entry's line with spaces. The length does not count the newline."""
    line, body = entry.split(b"\n", 1)
    return line.ljust(length) + b"\n" + body


# Each of these spoils a file that has one sound entry.
FLAWS: dict[str, Callable[[bytes], bytes]] = {
    "empty": lambda file: b"",
    "no relay id": lambda file: file.replace(b'"relay"', b'"other"', 1),
    "byte-order mark": lambda file: b"\xef\xbb\xbf" + file,
    "newline after a body": lambda file: file + b"\n",
    "body cut short": lambda file: file + filler(10)[:-1],
    "short id": lambda file: file + filler(10, id="ab"),
    "upper-case id": lambda file: file + filler(10, id=SHARED_ID.hex().upper()),
    "negative size": lambda file: file + filler(0).replace(b'"size":0', b'"size":-1'),
    "unknown effect": lambda file: file + filler(10, effect="explode"),
    "deep nesting": lambda file: file + b"[" * 4000 + b"\n",
    "line too long": lambda file: file + widen(filler(10), 4097),
    "body too large": lambda file: file + filler(8 * MIB + 1),
    "file too large": lambda file: file + b"".join(filler(8 * MIB) for _ in range(4)),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_broken_file_adds_nothing(alice: Machine, remote: Repository, flaw: str) -> None:
    start = remote.first_line()
    remote.add_commit(FLAWS[flaw](start + creation(alice, "lost", SHARED_ID)))
    # The broken file has not used up the id either.
    remote.add_commit(start + creation(alice, "later", SHARED_ID))
    alice.may_skip_entries = True
    assert list(alice.agreed_records()) == ["later"]


def test_a_commit_without_the_file_adds_nothing(alice: Machine, remote: Repository) -> None:
    start = remote.first_line()
    remote.add_commit(start + creation(alice, "lost"), name="README")
    alice.may_skip_entries = True
    strand_id = alice.client("create", "On top").decode().strip()
    assert list(alice.agreed_records()) == [strand_id]
    # The client took the relay id from the last commit that it could read.
    assert remote.file(remote.commits()[-1]).startswith(start)


def test_unknown_keys_and_a_line_at_the_limit_are_read(alice: Machine, remote: Repository) -> None:
    start = remote.first_line().replace(b"{", b'{"colour":"red",')
    remote.add_commit(start + widen(creation(alice, "kept", colour="blue"), 4096))
    assert list(alice.agreed_records()) == ["kept"]


def test_only_first_parents_are_read(alice: Machine, remote: Repository) -> None:
    start = remote.first_line()
    side = remote.make_commit(start + creation(alice, "side"), [remote.ref()])
    merge = remote.make_commit(start + creation(alice, "merge"), [remote.ref(), side])
    remote.move_ref(merge)
    assert list(alice.agreed_records()) == ["merge"]


def test_a_repeated_id_is_passed_over(alice: Machine, remote: Repository) -> None:
    start = remote.first_line()
    first = creation(alice, "first", SHARED_ID)
    remote.add_commit(start + first + creation(alice, "same-commit", SHARED_ID))
    # An entry that is passed over has no effect, so this one does not seal the log.
    repeat = creation(alice, "next-commit", SHARED_ID, effect="seal")
    remote.add_commit(start + repeat + creation(alice, "other"))
    assert list(alice.agreed_records()) == ["first", "other"]


def test_a_paused_log_takes_only_entries_with_an_effect(alice: Machine, remote: Repository) -> None:
    start = remote.first_line()
    remote.add_commit(start + creation(alice, "pause", effect="pause") + creation(alice, "lost"))
    remote.add_commit(start + creation(alice, "lost-too", SHARED_ID))
    with pytest.raises(Refusal, match="closed"), alice.join():
        pass
    remote.add_commit(start + creation(alice, "resume", effect="resume"))
    # An entry that was passed over has not used up its id.
    remote.add_commit(start + creation(alice, "second-try", SHARED_ID))
    assert list(alice.agreed_records()) == ["pause", "resume", "second-try"]


def test_nothing_follows_a_seal(alice: Machine, remote: Repository) -> None:
    start = remote.first_line()
    seal = creation(alice, "seal", SHARED_ID, effect="seal")
    remote.add_commit(start + seal + creation(alice, "lost"))
    remote.add_commit(start + creation(alice, "resume", effect="resume") + creation(alice, "late"))
    assert alice.braid("list").split()[0] == "seal"
    assert len(alice.braid("export").splitlines()) == 1

    # The client exports nothing from a closed log, so this looks at the entries that it reads.
    entry_ids: list[bytes] = []
    address = Keys(alice.doc_id).address
    with open_remote(alice.url, address) as opened, pytest.raises(LogClosed):
        GitLog(opened).open(lambda _seq, entry: entry_ids.append(entry.id))
    assert entry_ids[-1] == SHARED_ID


def test_both_stop_at_a_newer_format(alice: Machine, remote: Repository) -> None:
    start = remote.first_line()
    remote.add_commit(b'{"format":2}\nlaid out in some new way')
    remote.add_commit(start + creation(alice, "later"))
    with pytest.raises(Refusal, match="upgrade"), alice.join():
        pass
    with pytest.raises(AssertionError, match="upgrade"):
        alice.braid("sync")
    # braid goes on working from its store, which has nothing from after that commit.
    assert alice.braid("export") == ""
