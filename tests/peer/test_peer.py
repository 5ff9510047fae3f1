"""The client against the published vectors, and against a real braid on a real relay."""

import json
import os
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest
from loro import LoroDoc, VersionVector

import strand
import wire
from client import Skein, join
from wire import Json, Keys, Refusal

HERE = Path(__file__).parent
BRAID = os.environ["BRAID_UNDER_TEST"]
MAX_ENTRY_BYTES = 65536
AWKWARD = 'café 🧵 "quoted" \\ / \t \x1b \x7f \x85 \u2028 end'
# In UTF-16 the last two would change places.
SORTED = ["Z", "a", "é", "\uff5e", "🧵"]


def paragraphs(snapshot: str) -> list[str]:
    text = (HERE.parent.parent / "snapshots" / snapshot).read_text(encoding="utf-8")
    return text.split("---\n", 2)[2].strip().split("\n\n")


def noise(length: int) -> str:
    return random.Random(length).randbytes(length // 2).hex()


def load(update: bytes) -> LoroDoc:
    doc = LoroDoc()
    doc.import_(update)
    return doc


def operations(doc: LoroDoc) -> Any:
    return json.loads(doc.export_json_updates(VersionVector(), doc.oplog_vv))


@dataclass
class Machine:
    """One home folder, from which braid and the client both run."""

    home: Path
    url: str
    doc_id: str = ""
    may_pass_over: bool = False

    def run(self, *command: str, stdin: str = "", url: str | None = None) -> bytes:
        self.home.mkdir(exist_ok=True)
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "BRAID_AUTHOR": self.home.name,
            "BRAID_DOC_ID": self.doc_id,
            "BRAID_SYNC_URL": self.url if url is None else url,
            "BRAID_SYNC_TIMEOUT": "30",
        }
        done = subprocess.run(
            command, input=stdin.encode(), env=env, cwd=self.home, capture_output=True, timeout=60
        )
        assert done.returncode == 0, done.stderr.decode()
        assert self.may_pass_over or b"passed over" not in done.stderr
        return done.stdout

    def braid(self, *args: str, stdin: str = "") -> str:
        return self.run(BRAID, *args, stdin=stdin).decode().strip()

    def offline(self, *args: str, stdin: str = "") -> str:
        """Runs braid with no sync server, so that the change waits in its outbox."""
        return self.run(BRAID, *args, stdin=stdin, url="").decode().strip()

    def client(self, *args: str) -> bytes:
        return self.run(sys.executable, str(HERE / "client.py"), *args)

    def join(self) -> AbstractContextManager[Skein]:
        return join(self.doc_id, self.url, "peer")

    def agreed(self) -> dict[str, Json]:
        """The records by id, once both exports are seen to be the same bytes."""
        self.braid("sync")
        export = self.run(BRAID, "export")
        assert self.client("export") == export
        return {record["id"]: record for record in map(json.loads, export.splitlines())}


@pytest.fixture
def relay(tmp_path: Path) -> Iterator[str]:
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
def alice(tmp_path: Path, relay: str) -> Machine:
    machine = Machine(tmp_path / "alice", relay)
    made = machine.braid("init", "--prefix", "demo", "--print-only", "--json")
    machine.doc_id = json.loads(made)["doc_id"]
    machine.braid("sync")
    return machine


def test_protocol_vectors() -> None:
    vectors = [paragraph.split(":\n")[1] for paragraph in paragraphs("protocol_vectors.snap")]
    doc_id, access, entry, address, hello, opening, batch, packed, *rest = vectors
    append, body, chain, claim, seal, seal_body = rest
    assert wire.decode_doc_id(doc_id) == wire.decode_doc_id(doc_id.upper()) == bytes(range(32))
    keys = Keys(doc_id)
    assert bytes(keys.access).hex() == access
    assert bytes(keys.entry).hex() == entry
    assert keys.address.hex() == address
    challenge = bytes.fromhex(json.loads(hello)["challenge"])
    assert wire.compact(keys.open_request(challenge)).decode() == opening

    [(key, fact)] = items = wire.split_items(bytes.fromhex(batch))
    assert (key, json.loads(fact)["id_prefix"]) == (":skein", "br")
    assert wire.join_items(items).hex() == wire.unpack(bytes.fromhex(packed)).hex() == batch

    entry_id = bytes.fromhex(json.loads(append)["id"])
    part = dict(format=1, kind="part", batch="55" * 16, index=0, last=True)
    plaintext = wire.frame(part, bytes.fromhex(packed))
    assert keys.encrypt(entry_id, plaintext, nonce=b"\x22" * 24).hex() == body
    assert wire.next_chain(wire.NO_CHAIN, entry_id, bytes.fromhex(body)).hex() == chain
    assert keys.claim_id("br-a", 1, 2).hex() == claim
    rotation = keys.decrypt(bytes.fromhex(json.loads(seal)["id"]), bytes.fromhex(seal_body))
    assert rotation == ({"format": 1, "kind": "rotated"}, b"")

    with pytest.raises(Refusal):
        Keys(doc_id[:-1] + "q")


def test_first_content_vector() -> None:
    line, listed, encoding = paragraphs("first_content.snap")
    ours = load(strand.first_content(json.loads(line)))
    published = load(bytes.fromhex(encoding))
    from_list = LoroDoc()
    from_list.import_json_updates(listed)
    assert operations(ours) == operations(published) == operations(from_list)
    assert wire.compact(strand.read(published)).decode() == line


def test_the_exports_are_the_same_bytes(alice: Machine) -> None:
    assert alice.agreed() == {}
    epic = alice.braid("create", "Epic", "-t", "epic", "-d", "one\ntwo\nthree", "--notes", "old")
    child = alice.braid("create", "Child 🧵", "--parent", epic, "-p", "0", "--design", AWKWARD)
    closed, deleted, claimed, deferred = (alice.braid("create", title) for title in "ABCD")
    alice.braid("update", epic, "-d", "one\n2\nthree\n\n", "--design", "late", "--notes", "")
    alice.braid("update", epic, "--assignee", "bob", "--external-ref", "ref", "--add-label", "x")
    alice.braid("update", epic, "--assignee", "", "--remove-label", "x")
    alice.braid("update", child, *(f"--add-label={label}" for label in reversed(SORTED)))
    for target in (closed, deleted, deferred):
        alice.braid("dep", "add", child, target)
    alice.braid("dep", "remove", child, deferred)
    alice.braid("comment", child, AWKWARD)
    alice.braid("comment", child, "Another")
    alice.braid("close", closed, "--reason", "Done")
    alice.braid("delete", deleted, "--force")
    alice.braid("claim", claimed)
    alice.braid("defer", deferred, "--until", "7d")
    lines = (json.dumps({"id": f"x-{name}", "title": name}) for name in SORTED)
    alice.braid("import", "-", stdin="\n".join(lines))

    with alice.join() as skein:
        before = skein.seq
    long = noise(4 * MAX_ENTRY_BYTES)
    alice.braid("update", child, "--notes-file", "-", stdin=long)
    with alice.join() as skein:
        assert skein.seq - before >= 3

    records = alice.agreed()
    assert len(records) == 5 + len(SORTED) and deleted not in records
    assert records[epic]["description"] == "one\n2\nthree\n\n"
    assert (records[child]["labels"], records[child]["notes"]) == (SORTED, long)
    assert len(records[child]["dependencies"]) == 3 and len(records[child]["comments"]) == 2
    assert records[closed]["close_reason"] == "Done"
    assert (records[claimed]["status"], records[claimed]["assignee"]) == ("in_progress", "alice")


def test_a_deleted_strand_comes_back_in_its_next_generation(alice: Machine) -> None:
    alice.braid("import", "-", stdin='{"id":"x-1","title":"First","notes":"gone"}')
    alice.braid("delete", "x-1")
    alice.braid("import", "-", stdin='{"id":"x-1","title":"Second"}')
    alice.client("edit", "x-1", "design", "new")
    alice.client("claim", "x-1")
    record = alice.agreed()["x-1"]
    assert (record["title"], record["design"], record.get("notes")) == ("Second", "new", None)


def test_braid_shows_and_edits_what_the_client_created(alice: Machine) -> None:
    made = alice.client("create", "From Python", "--description", AWKWARD).decode().strip()
    assert re.fullmatch("demo-[0-9a-z]{8}", made)
    shown = json.loads(alice.braid("show", made, "--json"))
    assert (shown["title"], shown["description"]) == ("From Python", AWKWARD)
    alice.braid("update", made, "--title", "From both", "-d", AWKWARD + "\nmore")
    record = alice.agreed()[made]
    assert (record["title"], record["description"]) == ("From both", AWKWARD + "\nmore")


def test_braid_reads_a_batch_of_several_entries(alice: Machine) -> None:
    long = noise(4 * MAX_ENTRY_BYTES)
    with alice.join() as skein:
        before = skein.seq
        made = skein.create("Long", long)
        assert skein.seq - before >= 3
    assert alice.agreed()[made]["description"] == long


def test_parts_and_updates_may_come_in_any_order(alice: Machine) -> None:
    record = json.loads(paragraphs("first_content.snap")[0])
    birth = strand.first_content(record)
    later = strand.edit(load(birth), {"title": "Later"}, "peer", record["updated_at"])
    batch = wire.join_items([(record["id"], later), (record["id"], birth)])
    with alice.join() as skein:
        for plaintext in reversed(list(wire.parts(batch, max_entry_bytes=512))):
            skein.append(os.urandom(16), plaintext)
    assert alice.agreed()[record["id"]]["title"] == "Later"


def test_a_record_born_in_both_is_one_copy(alice: Machine) -> None:
    record = json.loads(paragraphs("first_content.snap")[0])
    record |= dict(notes=AWKWARD, design="two\nlines\n", labels=SORTED, external_ref="ref")
    record |= dict(status="closed", closed_at=record["updated_at"], close_reason="Done")
    alice.offline("import", "-", stdin=json.dumps(record))
    alice.offline("update", record["id"], "--append-notes", "from braid")
    with alice.join() as skein:
        assert skein.export() == b""
        skein.send([(record["id"], strand.first_content(record))])
        skein.edit(record["id"], {"notes": "from Python\n" + AWKWARD})

    [merged] = alice.agreed().values()
    assert merged["notes"] == f"from Python\n{AWKWARD}\nfrom braid"
    assert merged["description"] == record["description"]
    with alice.join() as skein:
        # The generation, one first content, and the two edits.
        assert len(skein.docs[record["id"]].oplog_vv.to_spans().inner()) == 4


def test_concurrent_first_fills_both_survive(alice: Machine) -> None:
    made = alice.braid("create", "Empty")
    alice.offline("update", made, "--notes", "from braid")
    alice.client("edit", made, "notes", "from Python")
    assert sorted(alice.agreed()[made]["notes"].split("\n")) == ["from Python", "from braid"]
    changes = json.loads(alice.braid("history", made, "--json"))["changes"]
    assert [change["author"] for change in changes] == ["alice"] * 3
    alice.client("edit", made, "notes", "")
    assert "notes" not in alice.agreed()[made]


def test_a_claim_passes_between_the_client_and_braid(alice: Machine) -> None:
    made = alice.braid("create", "Work")
    for _ in range(2):
        with alice.join() as skein:
            skein.claim(made)
        assert alice.agreed()[made]["assignee"] == "peer"
        with pytest.raises(AssertionError, match="peer"):
            alice.braid("claim", made)
        alice.braid("claim", made, "--steal")
        assert alice.agreed()[made]["assignee"] == "alice"
        alice.braid("release", made)
        assert alice.agreed()[made]["status"] == "open"


def test_the_relay_gives_a_slot_to_one_contender(alice: Machine) -> None:
    made = alice.braid("create", "Work")
    with alice.join() as skein:
        alice.braid("claim", made)
        assert skein.record(made)["status"] == "open"
        with pytest.raises(Refusal, match="alice"):
            skein.claim(made)
        assert len(strand.under(strand.stored(skein.docs[made]), "grant/")) == 1
    assert alice.agreed()[made]["assignee"] == "alice"


def test_a_granted_claim_beats_an_earlier_offline_one(alice: Machine) -> None:
    made = alice.braid("create", "Work")
    alice.offline("claim", made)
    with alice.join() as skein:
        skein.claim(made)
    assert alice.agreed()[made]["assignee"] == "peer"


def test_a_claim_hides_a_concurrent_deferral(alice: Machine) -> None:
    made = alice.braid("create", "Work")
    alice.offline("defer", made, "--until", "7d")
    alice.client("claim", made)
    record = alice.agreed()[made]
    assert (record["status"], record.get("defer_until")) == ("in_progress", None)


def test_rival_claims_compare_as_instants(alice: Machine) -> None:
    made = alice.braid("create", "Work")
    times = {"a": "2026-01-01T01:00:00Z", "b": "2026-01-01T02:00:00+05:00"}
    claims = {f"claim/{t}": dict(slot=1, at=at, holder=t, how="claimed") for t, at in times.items()}
    with alice.join() as skein:
        skein.edit(made, claims)
    assert alice.agreed()[made]["assignee"] == "b"


def test_both_pass_over_the_whole_of_a_batch_that_cannot_be_read(alice: Machine) -> None:
    made = alice.braid("create", "Sound")
    with alice.join() as skein:
        skein.append(bytes(16), b"noise")
        doc, now = skein.docs[made], skein.record(made)["updated_at"]
        flaws: list[Json] = [{"priority": "high"}, {"title": None}, {"id": "x"}, {"grant/a": 1}]
        flaws += [{"assignee": 3}, {"created_at": "yesterday"}]
        other = strand.first_content(skein.record(made) | {"id": "other"})
        for update in [b"noise", *(strand.edit(doc, flaw, "peer", now) for flaw in flaws)]:
            skein.send([("other", other), (made, update)])
        skein.edit(made, {"notes": "later"})
    alice.may_pass_over = True
    [record] = alice.agreed().values()
    assert (record["title"], record["notes"]) == ("Sound", "later")


def test_the_client_stops_at_a_rotation_and_reads_the_new_skein(alice: Machine) -> None:
    made = alice.braid("create", "Work")
    alice.client("claim", made)
    new_id = json.loads(alice.braid("rotate", "--json"))["doc_id"]
    with pytest.raises(Refusal, match="rotated"), alice.join():
        pass
    assert replace(alice, doc_id=new_id).agreed()[made]["assignee"] == "alice"
