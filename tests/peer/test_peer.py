"""Tests the client against the published vectors, and beside a real braid on a loopback relay."""

import json
import os
import re
from dataclasses import replace
from typing import Any

import pytest
from loro import LoroDoc, VersionVector

import strand
import wire
from machine import HERE, MAX_ENTRY_BYTES, Machine, noise
from wire import Json, Keys, Refusal

# Characters that JSON encoders escape in different ways.
AWKWARD_TEXT = 'café 🧵 "quoted" \\ / \t \x1b \x7f \x85 \u2028 end'
# These are in UTF-8 order. In UTF-16 order the last two would change places.
SORTED_NAMES = ["Z", "a", "é", "\uff5e", "🧵"]


def paragraphs(snapshot: str) -> list[str]:
    """Returns the paragraphs that follow the front matter of a file in `snapshots/`."""
    text = (HERE.parent.parent / "snapshots" / snapshot).read_text(encoding="utf-8")
    _, _front_matter, body = text.split("---\n", 2)
    return body.strip().split("\n\n")


def published_record() -> Json:
    """Returns the record that the vector for first content starts from."""
    export_line = paragraphs("first_content.snap")[0]
    record: Json = json.loads(export_line)
    return record


def load(update: bytes) -> LoroDoc:
    doc = LoroDoc()
    doc.import_(update)
    return doc


def operations(doc: LoroDoc) -> Any:
    """Returns the document's whole history as JSON, so that two histories can be compared."""
    return json.loads(doc.export_json_updates(VersionVector(), doc.oplog_vv))


@pytest.fixture
def sync_server(relay: str) -> str:
    return relay


def test_protocol_vectors() -> None:
    # Each paragraph is a caption, a colon, and a value on the next line.
    vectors = [paragraph.split(":\n")[1] for paragraph in paragraphs("protocol_vectors.snap")]
    (
        doc_id, access_key, entry_key, address, hello_frame, open_frame, batch, compressed_batch,
        append_frame, entry_body, chain, claim_id, seal_frame, seal_body,
    ) = vectors  # fmt: skip

    # The doc id, and the keys that are derived from it.
    assert wire.decode_doc_id(doc_id) == bytes(range(32))
    assert wire.decode_doc_id(doc_id.upper()) == bytes(range(32))
    keys = Keys(doc_id)
    assert bytes(keys.access_key).hex() == access_key
    assert bytes(keys.entry_cipher).hex() == entry_key
    assert keys.address.hex() == address

    # Opening the log.
    challenge = bytes.fromhex(json.loads(hello_frame)["challenge"])
    assert wire.compact_json(keys.open_request(challenge)).decode() == open_frame

    # A batch that holds one fact.
    items = wire.split_items(bytes.fromhex(batch))
    [(key, fact)] = items
    assert key == ":skein"
    assert json.loads(fact)["id_prefix"] == "br"
    assert wire.join_items(items).hex() == batch
    assert wire.decompress(bytes.fromhex(compressed_batch)).hex() == batch

    # The entry that carries the batch.
    entry_id = bytes.fromhex(json.loads(append_frame)["id"])
    part_header = dict(format=1, kind="part", batch="55" * 16, index=0, last=True)
    plaintext = wire.frame(part_header, bytes.fromhex(compressed_batch))
    assert keys.encrypt(entry_id, plaintext, nonce=b"\x22" * 24).hex() == entry_body
    assert wire.next_chain(wire.EMPTY_LOG_CHAIN, entry_id, bytes.fromhex(entry_body)).hex() == chain

    assert keys.claim_id("br-a", generation=1, slot=2).hex() == claim_id

    # The seal, which ends the log of a rotated skein.
    seal_id = bytes.fromhex(json.loads(seal_frame)["id"])
    seal = keys.decrypt(seal_id, bytes.fromhex(seal_body))
    assert seal == ({"format": 1, "kind": "rotated"}, b"")

    # A changed last character breaks the doc id's checksum.
    with pytest.raises(Refusal):
        Keys(doc_id[:-1] + "q")


def test_first_content_vector() -> None:
    export_line, operations_json, update_hex = paragraphs("first_content.snap")
    ours = load(strand.first_content(json.loads(export_line)))
    published = load(bytes.fromhex(update_hex))
    from_json = LoroDoc()
    from_json.import_json_updates(operations_json)
    assert operations(ours) == operations(published) == operations(from_json)
    assert wire.compact_json(strand.read_record(published)).decode() == export_line


def test_the_exports_are_the_same_bytes(alice: Machine) -> None:
    assert alice.agreed_records() == {}

    # braid makes every kind of change.
    epic = alice.braid("create", "Epic", "-t", "epic", "-d", "one\ntwo\nthree", "--notes", "old")
    child = alice.braid("create", "Child 🧵", "--parent", epic, "-p", "0", "--design", AWKWARD_TEXT)
    closed = alice.braid("create", "A")
    deleted = alice.braid("create", "B")
    claimed = alice.braid("create", "C")
    deferred = alice.braid("create", "D")
    alice.braid("update", epic, "-d", "one\n2\nthree\n\n", "--design", "late", "--notes", "")
    alice.braid("update", epic, "--assignee", "bob", "--external-ref", "ref", "--add-label", "x")
    alice.braid("update", epic, "--assignee", "", "--remove-label", "x")
    add_labels = [f"--add-label={label}" for label in reversed(SORTED_NAMES)]
    alice.braid("update", child, *add_labels)
    for target in (closed, deleted, deferred):
        alice.braid("dep", "add", child, target)
    alice.braid("dep", "remove", child, deferred)
    alice.braid("comment", child, AWKWARD_TEXT)
    alice.braid("comment", child, "Another")
    alice.braid("close", closed, "--reason", "Done")
    alice.braid("delete", deleted, "--force")
    alice.braid("claim", claimed)
    alice.braid("defer", deferred, "--until", "7d")
    lines = (json.dumps({"id": f"x-{name}", "title": name}) for name in SORTED_NAMES)
    alice.braid("import", "-", stdin="\n".join(lines))

    # braid also writes a batch that takes several entries.
    with alice.join() as skein:
        seq_before = skein.seq
    long_text = noise(4 * MAX_ENTRY_BYTES)
    alice.braid("update", child, "--notes-file", "-", stdin=long_text)
    with alice.join() as skein:
        assert skein.seq - seq_before >= 3

    records = alice.agreed_records()
    assert len(records) == 5 + len(SORTED_NAMES)
    assert deleted not in records
    assert records[epic]["description"] == "one\n2\nthree\n\n"
    assert records[child]["labels"] == SORTED_NAMES
    assert records[child]["notes"] == long_text
    assert len(records[child]["dependencies"]) == 3
    assert len(records[child]["comments"]) == 2
    assert records[closed]["close_reason"] == "Done"
    assert records[claimed]["status"] == "in_progress"
    assert records[claimed]["assignee"] == "alice"


def test_a_deleted_strand_comes_back_in_its_next_generation(alice: Machine) -> None:
    alice.braid("import", "-", stdin='{"id":"x-1","title":"First","notes":"gone"}')
    alice.braid("delete", "x-1")
    alice.braid("import", "-", stdin='{"id":"x-1","title":"Second"}')
    alice.client("edit", "x-1", "design", "new")
    alice.client("claim", "x-1")
    record = alice.agreed_records()["x-1"]
    assert record["title"] == "Second"
    assert record["design"] == "new"
    assert record.get("notes") is None


def test_braid_shows_and_edits_what_the_client_created(alice: Machine) -> None:
    output = alice.client("create", "From Python", "--description", AWKWARD_TEXT)
    strand_id = output.decode().strip()
    assert re.fullmatch("demo-[0-9a-z]{8}", strand_id)
    shown = json.loads(alice.braid("show", strand_id, "--json"))
    assert shown["title"] == "From Python"
    assert shown["description"] == AWKWARD_TEXT
    alice.braid("update", strand_id, "--title", "From both", "-d", AWKWARD_TEXT + "\nmore")
    record = alice.agreed_records()[strand_id]
    assert record["title"] == "From both"
    assert record["description"] == AWKWARD_TEXT + "\nmore"


def test_braid_reads_a_batch_of_several_entries(alice: Machine) -> None:
    long_text = noise(4 * MAX_ENTRY_BYTES)
    with alice.join() as skein:
        seq_before = skein.seq
        strand_id = skein.create("Long", long_text)
        assert skein.seq - seq_before >= 3
    assert alice.agreed_records()[strand_id]["description"] == long_text


def test_parts_and_updates_may_come_in_any_order(alice: Machine) -> None:
    record = published_record()
    creation = strand.first_content(record)
    retitling = strand.edit(load(creation), {"title": "Later"}, "peer", record["updated_at"])
    batch = wire.join_items([(record["id"], retitling), (record["id"], creation)])
    with alice.join() as skein:
        parts = list(wire.parts(batch, max_entry_bytes=512))
        for plaintext in reversed(parts):
            skein.append({os.urandom(wire.ENTRY_ID_BYTES): plaintext})
    assert alice.agreed_records()[record["id"]]["title"] == "Later"


def test_a_record_born_in_both_is_one_copy(alice: Machine) -> None:
    record = published_record()
    record |= dict(
        notes=AWKWARD_TEXT, design="two\nlines\n", labels=SORTED_NAMES, external_ref="ref"
    )
    record |= dict(status="closed", closed_at=record["updated_at"], close_reason="Done")
    alice.offline("import", "-", stdin=json.dumps(record))
    alice.offline("update", record["id"], "--append-notes", "from braid")
    with alice.join() as skein:
        assert skein.export() == b""
        skein.send_batch([(record["id"], strand.first_content(record))])
        skein.edit(record["id"], {"notes": "from Python\n" + AWKWARD_TEXT})

    [merged] = alice.agreed_records().values()
    assert merged["notes"] == f"from Python\n{AWKWARD_TEXT}\nfrom braid"
    assert merged["description"] == record["description"]
    with alice.join() as skein:
        # One peer id each for the generation, the shared first content, and the two edits.
        peer_ids = skein.docs[record["id"]].oplog_vv.to_spans().inner()
        assert len(peer_ids) == 4


def test_concurrent_first_fills_both_survive(alice: Machine) -> None:
    strand_id = alice.braid("create", "Empty")
    alice.offline("update", strand_id, "--notes", "from braid")
    alice.client("edit", strand_id, "notes", "from Python")
    notes = alice.agreed_records()[strand_id]["notes"]
    assert sorted(notes.split("\n")) == ["from Python", "from braid"]
    changes = json.loads(alice.braid("history", strand_id, "--json"))["changes"]
    assert [change["author"] for change in changes] == ["alice"] * 3
    alice.client("edit", strand_id, "notes", "")
    assert "notes" not in alice.agreed_records()[strand_id]


def test_a_claim_passes_between_the_client_and_braid(alice: Machine) -> None:
    strand_id = alice.braid("create", "Work")
    for _ in range(2):
        with alice.join() as skein:
            skein.claim(strand_id)
        assert alice.agreed_records()[strand_id]["assignee"] == "peer"
        # braid refuses and names the holder, which fails the assertion in `Machine.run`.
        with pytest.raises(AssertionError, match="peer"):
            alice.braid("claim", strand_id)
        alice.braid("claim", strand_id, "--steal")
        assert alice.agreed_records()[strand_id]["assignee"] == "alice"
        alice.braid("release", strand_id)
        assert alice.agreed_records()[strand_id]["status"] == "open"


def test_a_granted_claim_beats_an_earlier_offline_one(alice: Machine) -> None:
    strand_id = alice.braid("create", "Work")
    alice.offline("claim", strand_id)
    with alice.join() as skein:
        skein.claim(strand_id)
    assert alice.agreed_records()[strand_id]["assignee"] == "peer"


def test_a_claim_hides_a_concurrent_deferral(alice: Machine) -> None:
    strand_id = alice.braid("create", "Work")
    alice.offline("defer", strand_id, "--until", "7d")
    alice.client("claim", strand_id)
    record = alice.agreed_records()[strand_id]
    assert record["status"] == "in_progress"
    assert record.get("defer_until") is None


def test_rival_claims_compare_as_instants(alice: Machine) -> None:
    strand_id = alice.braid("create", "Work")
    # The time of `b` is the later as text, but the earlier as an instant.
    times = {"a": "2026-01-01T01:00:00Z", "b": "2026-01-01T02:00:00+05:00"}
    claims = {
        f"claim/{holder}": dict(slot=1, at=time, holder=holder, how="claimed")
        for holder, time in times.items()
    }
    with alice.join() as skein:
        skein.edit(strand_id, claims)
    assert alice.agreed_records()[strand_id]["assignee"] == "b"


def test_both_pass_over_the_whole_of_a_batch_that_cannot_be_read(alice: Machine) -> None:
    strand_id = alice.braid("create", "Sound")
    with alice.join() as skein:
        skein.append({bytes(wire.ENTRY_ID_BYTES): b"noise"})
        doc = skein.docs[strand_id]
        now = skein.record(strand_id)["updated_at"]
        flaws: list[Json] = [
            {"priority": "high"},
            {"title": None},
            {"id": "x"},
            {"grant/a": 1},
            {"assignee": 3},
            {"created_at": "yesterday"},
        ]
        flawed_updates = [strand.edit(doc, flaw, "peer", now) for flaw in flaws]
        # Each bad update shares its batch with a good one, which must be skipped too.
        good_update = strand.first_content(skein.record(strand_id) | {"id": "other"})
        for bad_update in [b"noise", *flawed_updates]:
            skein.send_batch([("other", good_update), (strand_id, bad_update)])
        skein.edit(strand_id, {"notes": "later"})
    alice.may_skip_entries = True
    [record] = alice.agreed_records().values()
    assert record["title"] == "Sound"
    assert record["notes"] == "later"


def test_the_client_stops_at_a_rotation_and_reads_the_new_skein(alice: Machine) -> None:
    strand_id = alice.braid("create", "Work")
    alice.client("claim", strand_id)
    new_doc_id = json.loads(alice.braid("rotate", "--json"))["doc_id"]
    with pytest.raises(Refusal, match="rotated"), alice.join():
        pass
    after_rotation = replace(alice, doc_id=new_doc_id)
    assert after_rotation.agreed_records()[strand_id]["assignee"] == "alice"
