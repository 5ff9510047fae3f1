"""A small braid client, written from spec/ alone.

It reads BRAID_DOC_ID, BRAID_SYNC_URL, BRAID_AUTHOR and BRAID_RELAY_TOKEN. It has no store:
each run reads the whole log, and a change that the relay does not confirm is an error.
"""

import argparse
import getpass
import json
import os
import secrets
import string
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from loro import LoroDoc
from websockets import Subprotocol, WebSocketException
from websockets.sync.client import ClientConnection, connect

import strand
import wire
from wire import Item, Json, Keys, Refusal

TIMEOUT_SECONDS = 30
MAX_HEADER_BYTES = 4096
MAX_BODY_BYTES = 8 << 20
MAX_FRAME_BYTES = MAX_HEADER_BYTES + len(b"\n") + MAX_BODY_BYTES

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

    Only entries that are read from the log change it. Its own writes take effect when the relay
    sends them back.
    """

    def __init__(self, socket: ClientConnection, keys: Keys, author: str) -> None:
        """Opens the log, and reads all of it."""
        self.socket = socket
        self.keys = keys
        self.author = author

        # The number of the last entry read, and the hash of the log up to that entry.
        self.seq = 0
        self.chain = wire.EMPTY_LOG_CHAIN

        # By strand id. The updates are kept so that a document can be rebuilt after a bad batch.
        self.docs: dict[str, LoroDoc] = defaultdict(LoroDoc)
        self.applied_updates: dict[str, list[bytes]] = defaultdict(list)

        # By batch id, for incomplete batches: the pieces so far, and the index of the final one.
        self.pieces: dict[str, dict[int, bytes]] = defaultdict(dict)
        self.last_index: dict[str, int] = {}

        self.facts: dict[str, bytes] = {}
        self.moved_to: str | None = None

        hello = self.receive("hello")
        self.max_entry_bytes: int = hello["max_entry_bytes"]
        self.open_log(bytes.fromhex(hello["challenge"]))

    # Reading

    def open_log(self, challenge: bytes) -> None:
        """Answers the relay's challenge, reads the log to its end, and checks that it is usable."""
        self.socket.send(wire.frame(self.keys.open_request(challenge)))
        opened = self.receive("opened")
        self.seq = opened["after"]
        self.chain = bytes.fromhex(opened["chain"])
        self.read_through(opened["head"])
        if "closed" in opened:
            raise Refusal(f"moved to {self.moved_to}" if self.moved_to else "the log is closed")
        if ":skein" not in self.facts:
            raise Refusal("the relay does not have this skein")

    def receive(self, wanted_type: str) -> Json:
        """Returns the header of the next frame of this type. Applies each entry that it reads."""
        while True:
            message = self.socket.recv(TIMEOUT_SECONDS, decode=False)
            header, body = wire.unframe(message)
            if header["type"] == "refused":
                raise Refusal(f"the relay says {header['code']}: {header['message']}")
            if header["type"] == "entry":
                self.handle_entry(header, body)
            if header["type"] == wanted_type:
                return header

    def read_through(self, seq: int) -> None:
        """Reads the log up to and including entry number `seq`."""
        while self.seq < seq:
            self.receive("entry")

    def handle_entry(self, header: Json, body: bytes) -> None:
        """Checks that an entry continues the log, and applies it. Skips it if it is unreadable."""
        entry_id = bytes.fromhex(header["id"])
        self.seq += 1
        self.chain = wire.next_chain(self.chain, entry_id, body)
        if (header["seq"], header["chain"]) != (self.seq, self.chain.hex()):
            raise Refusal(f"the log's chain breaks at entry {self.seq}")
        try:
            plaintext_header, plaintext_body = self.keys.decrypt(entry_id, body)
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

    def append(self, entry_id: bytes, plaintext: bytes) -> bool:
        """Appends an entry, and reads it back. Returns False if the log already had its id."""
        request = {"type": "append", "log": self.keys.address.hex(), "id": entry_id.hex()}
        body = self.keys.encrypt(entry_id, plaintext)
        self.socket.send(wire.frame(request, body))
        appended = self.receive("appended")
        self.read_through(appended["seq"])
        return bool(appended["fresh"])

    def send_batch(self, items: list[Item]) -> None:
        batch = wire.join_items(items)
        for plaintext in wire.parts(batch, self.max_entry_bytes):
            entry_id = secrets.token_bytes(wire.ENTRY_ID_BYTES)
            self.append(entry_id, plaintext)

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
        """Asks the relay for one slot, and tells whether this author now holds the strand."""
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
        [plaintext] = wire.parts(batch, self.max_entry_bytes)  # A claim must fit in one entry.
        entry_id = self.keys.claim_id(strand_id, strand.current_generation(doc), slot)
        won_slot = self.append(entry_id, plaintext)

        # `append` also read the entries before ours, which may have taken or closed the strand.
        is_in_force = self.token_in_force(strand_id) == token
        return won_slot and is_in_force and self.record(strand_id)["status"] != "closed"

    def token_in_force(self, strand_id: str) -> str | None:
        """Returns the token of the strand's latest claim, renewal or release, if it has one."""
        fields = strand.current_fields(self.docs[strand_id])
        token, _ = strand.claim_in_force(fields)
        return token


@contextmanager
def join(doc_id: str, url: str, author: str, token: str | None = None) -> Iterator[Skein]:
    """Connects to the relay at `url`, and yields a replica that has read the whole log."""
    keys = Keys(doc_id)
    with connect(
        url,
        subprotocols=[Subprotocol("braid.1")],
        additional_headers={"Authorization": f"Bearer {token}"} if token else {},
        max_size=MAX_FRAME_BYTES,
        proxy=None,
    ) as socket:
        yield Skein(socket, keys, author)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("export")
    create = commands.add_parser("create")
    create.add_argument("title")
    create.add_argument("--description", default="")
    edit = commands.add_parser("edit")
    edit.add_argument("id")
    edit.add_argument("field", choices=["title", *strand.PROSE_KEYS])
    edit.add_argument("text")
    claim = commands.add_parser("claim")
    claim.add_argument("id")
    return parser.parse_args()


def new_title(args: argparse.Namespace) -> str | None:
    """Returns the title that the command would set, if it sets one."""
    if args.command == "create":
        return str(args.title)
    if args.command == "edit" and args.field == "title":
        return str(args.text)
    return None


def main() -> None:
    args = parse_arguments()
    doc_id = os.getenv("BRAID_DOC_ID")
    url = os.getenv("BRAID_SYNC_URL")
    if not doc_id or not url:
        raise Refusal("set BRAID_DOC_ID and BRAID_SYNC_URL")
    if any(doc_id.lower() in argument.lower() for argument in sys.argv):
        raise Refusal("a strand must not hold the doc id")
    title = new_title(args)
    if title is not None and not title.strip():
        raise Refusal("the title is blank")

    author = os.getenv("BRAID_AUTHOR") or getpass.getuser()
    with join(doc_id, url, author, os.getenv("BRAID_RELAY_TOKEN")) as skein:
        match args.command:
            case "export":
                sys.stdout.buffer.write(skein.export())
            case "create":
                print(skein.create(args.title, args.description))
            case "edit":
                skein.edit(args.id, {args.field: args.text})
            case "claim":
                skein.claim(args.id)


if __name__ == "__main__":
    try:
        main()
    except (Refusal, OSError, WebSocketException) as error:
        sys.exit(f"error: {error}")
