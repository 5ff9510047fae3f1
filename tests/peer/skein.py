"""A replica of a skein, and the commands that change it. It works the same on any `Log`."""

import json
import secrets
import string
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from loro import LoroDoc

import strand
import wire
from log import Entry, Log, LogClosed
from wire import Item, Json, Keys, Refusal

LEASE = timedelta(hours=24)
CLAIM_TOKEN_BYTES = 8
ID_ALPHABET = string.digits + string.ascii_lowercase
ID_SUFFIX_LENGTH = 8
DEFAULT_PRIORITY = 2


def time_from_now(span: timedelta = timedelta()) -> str:
    time = datetime.now(UTC) + span
    return time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def is_fact(key: str) -> bool:
    """Tells whether an item is a fact about the whole skein. Any other key is a strand's id."""
    return key.startswith(":")


class Skein:
    """A replica in memory.

    Only entries that are read from the log change it. Its own writes take effect when the log
    hands them back.
    """

    def __init__(self, log: Log, keys: Keys, author: str) -> None:
        """Opens the log, and reads all of it."""
        self.log = log
        self.keys = keys
        self.author = author

        # The number of the last entry read.
        self.seq = 0

        # By strand id. The updates are kept so that a document can be rebuilt after a bad batch.
        self.docs: dict[str, LoroDoc] = defaultdict(LoroDoc)
        self.applied_updates: dict[str, list[bytes]] = defaultdict(list)

        # By batch id, for incomplete batches: the pieces so far, and the index of the final one.
        self.pieces: dict[str, dict[int, bytes]] = defaultdict(dict)
        self.last_index: dict[str, int] = {}

        self.facts: dict[str, bytes] = {}
        self.moved_to: str | None = None

        with self.explaining_closure():
            log.open(self.handle_entry)
        if ":skein" not in self.facts:
            raise Refusal("the sync server does not have this skein")

    @contextmanager
    def explaining_closure(self) -> Iterator[None]:
        """Turns a closed log into an error that says where the skein went, if that is known."""
        try:
            yield
        except LogClosed:
            reason = f"moved to {self.moved_to}" if self.moved_to else "the log is closed"
            raise Refusal(reason) from None

    # Reading

    def handle_entry(self, seq: int, entry: Entry) -> None:
        """Applies the log's next entry. Skips it if it is unreadable."""
        self.seq = seq
        try:
            plaintext_header, plaintext_body = self.keys.decrypt(entry.id, entry.body)
            self.handle_plaintext(plaintext_header, plaintext_body)
        except (ValueError, KeyError, TypeError) as error:
            print(f"warning: passed over entry {self.seq}: {error}", file=sys.stderr)

    def handle_plaintext(self, header: Json, body: bytes) -> None:
        """Acts on a decrypted entry. An entry of an unknown kind is ignored."""
        if header["format"] > wire.ENTRY_FORMAT:
            raise Refusal("the log has an entry in a newer format: upgrade")
        match header["kind"]:
            case "rotated":
                raise Refusal("this skein was rotated")
            case "moved":
                self.moved_to = header["to"]
            case "resumed":
                self.moved_to = None
            case "part":
                self.handle_part(header, body)

    def handle_part(self, header: Json, body: bytes) -> None:
        """Keeps one piece of a batch, and applies the batch once all its pieces have arrived."""
        batch_id = header["batch"]
        pieces = self.pieces[batch_id]
        pieces[header["index"]] = wire.decompress(body)
        if header["last"]:
            self.last_index[batch_id] = header["index"]

        is_complete = self.last_index.get(batch_id) == len(pieces) - 1
        if is_complete:
            del self.pieces[batch_id]
            del self.last_index[batch_id]
            batch = b"".join(pieces[index] for index in range(len(pieces)))
            self.apply_batch(wire.split_items(batch))

    def apply_batch(self, items: list[Item]) -> None:
        """Applies all of a batch, or none of it."""
        updates = [(key, value) for key, value in items if not is_fact(key)]
        try:
            for strand_id, update in updates:
                strand.apply_update(self.docs[strand_id], strand_id, update)
        except ValueError:
            for strand_id, _ in updates:
                self.rebuild_document(strand_id)
            raise
        for key, value in items:
            if is_fact(key):
                self.merge_fact(key, value)
            else:
                self.applied_updates[key].append(value)

    def rebuild_document(self, strand_id: str) -> None:
        """Undoes a bad batch, by making the document again from the updates of the good ones."""
        self.docs[strand_id] = LoroDoc()
        self.docs[strand_id].import_batch(self.applied_updates[strand_id])

    def merge_fact(self, key: str, value: bytes) -> None:
        """Of two values for one fact, keeps the longer. At equal lengths, keeps the greater."""
        known = self.facts.get(key, b"")
        self.facts[key] = max(known, value, key=lambda fact: (len(fact), fact))

    def export(self) -> bytes:
        """Returns one line of JSON for each strand, in order of id."""
        lines = []
        for strand_id in sorted(self.docs):
            record = strand.read_record(self.docs[strand_id])
            if record:
                lines.append(wire.compact_json(record) + b"\n")
        return b"".join(lines)

    def record(self, strand_id: str) -> Json:
        record = strand.read_record(self.docs[strand_id])
        if not record:
            raise Refusal("there is no such strand")
        return record

    # Writing

    def append(self, plaintexts: dict[bytes, bytes]) -> None:
        """Encrypts each plaintext under the entry id that is its key, and appends them in order."""
        entries = [
            Entry(entry_id, self.keys.encrypt(entry_id, plaintext))
            for entry_id, plaintext in plaintexts.items()
        ]
        with self.explaining_closure():
            self.log.append(entries)

    def send_batch(self, items: list[Item]) -> None:
        batch = wire.join_items(items)
        parts = wire.parts(batch, self.log.max_entry_bytes)
        self.append({secrets.token_bytes(wire.ENTRY_ID_BYTES): part for part in parts})

    def create(self, title: str, description: str = "") -> str:
        """Creates an open task, and returns its id."""
        prefix = json.loads(self.facts[":skein"])["id_prefix"]
        suffix = "".join(secrets.choice(ID_ALPHABET) for _ in range(ID_SUFFIX_LENGTH))
        strand_id = f"{prefix}-{suffix}"
        now = time_from_now()
        record = {
            "id": strand_id,
            "title": title,
            "description": description,
            "status": "open",
            "priority": DEFAULT_PRIORITY,
            "issue_type": "task",
            "created_by": self.author,
            "created_at": now,
            "updated_at": now,
        }
        self.send_batch([(strand_id, strand.first_content(record))])
        return strand_id

    def edit(self, strand_id: str, changes: Json) -> None:
        """Sets fields of a strand.

        Do not use it for `state` or `assignee`: an edit of those must also end the claim.
        """
        self.record(strand_id)  # This raises Refusal if there is no such strand.
        update = strand.edit(self.docs[strand_id], changes, self.author, time_from_now())
        self.send_batch([(strand_id, update)])

    def claim(self, strand_id: str) -> None:
        """Claims an open strand. It does not check for blockers or open children.

        If a rival wins the slot, it checks the strand again, and then tries the next slot.
        """
        slot = 0
        while True:
            self.check_claimable(strand_id)
            fields = strand.current_fields(self.docs[strand_id])
            slot = max(slot, strand.highest_slot(fields)) + 1
            if self.try_claim(strand_id, slot):
                return

    def check_claimable(self, strand_id: str) -> None:
        """Raises Refusal unless the strand is open, and is not assigned to someone else."""
        record = self.record(strand_id)
        assignee = record.get("assignee", self.author)
        if record["status"] != "open" or assignee != self.author:
            raise Refusal(f"it is {record['status']}, for {record.get('assignee', 'nobody')}")

    def try_claim(self, strand_id: str, slot: int) -> bool:
        """Asks the log for one slot, and tells whether this author now holds the strand."""
        doc = self.docs[strand_id]
        token = secrets.token_hex(CLAIM_TOKEN_BYTES)
        now = time_from_now()
        grant = {
            "slot": slot,
            "at": now,
            "holder": self.author,
            "how": "claimed",
            "until": time_from_now(LEASE),
        }
        previous_token = self.token_in_force(strand_id)
        if previous_token:
            grant["after"] = previous_token

        update = strand.edit(doc, {f"grant/{token}": grant}, self.author, now)
        batch = wire.join_items([(strand_id, update)])
        [plaintext] = wire.parts(batch, self.log.max_entry_bytes)  # A claim is one entry.
        entry_id = self.keys.claim_id(strand_id, strand.current_generation(doc), slot)
        self.append({entry_id: plaintext})

        # `append` read the entry that won the slot, which is ours only if it has our token.
        # It also read the entries before that one, which may have taken or closed the strand.
        is_in_force = self.token_in_force(strand_id) == token
        return is_in_force and self.record(strand_id)["status"] != "closed"

    def token_in_force(self, strand_id: str) -> str | None:
        """Returns the token of the strand's latest claim, renewal or release, if it has one."""
        fields = strand.current_fields(self.docs[strand_id])
        token, _ = strand.claim_in_force(fields)
        return token
