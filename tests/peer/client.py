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

TIMEOUT = 30
MAX_FRAME = (8 << 20) + 4097
LEASE = timedelta(hours=24)


def time_from_now(span: timedelta = timedelta()) -> str:
    return (datetime.now(UTC) + span).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


class Skein:
    """A replica in memory. Only entries read from the log change it, its own too."""

    def __init__(self, socket: ClientConnection, keys: Keys, author: str) -> None:
        self.socket, self.keys, self.author = socket, keys, author
        self.seq, self.chain = 0, wire.NO_CHAIN
        self.docs: dict[str, LoroDoc] = defaultdict(LoroDoc)
        self.applied: dict[str, list[bytes]] = defaultdict(list)
        self.facts: dict[str, bytes] = {}
        self.pieces: dict[str, dict[int, bytes]] = defaultdict(dict)
        self.last_index: dict[str, int] = {}
        self.moved_to: str | None = None

        hello = self.receive("hello")
        self.max_entry_bytes: int = hello["max_entry_bytes"]
        socket.send(wire.frame(keys.open_request(bytes.fromhex(hello["challenge"]))))
        opened = self.receive("opened")
        self.seq, self.chain = opened["after"], bytes.fromhex(opened["chain"])
        self.read_through(opened["head"])
        if "closed" in opened:
            raise Refusal(f"moved to {self.moved_to}" if self.moved_to else "the log is closed")
        if ":skein" not in self.facts:
            raise Refusal("the relay does not have this skein")

    # Reading

    def receive(self, wanted: str) -> Json:
        """The next frame of a type. Entries are applied on the way."""
        while True:
            header, body = wire.unframe(self.socket.recv(TIMEOUT, decode=False))
            if header["type"] == "refused":
                raise Refusal(f"the relay says {header['code']}: {header['message']}")
            if header["type"] == "entry":
                self.take_entry(header, body)
            if header["type"] == wanted:
                return header

    def read_through(self, seq: int) -> None:
        while self.seq < seq:
            self.receive("entry")

    def take_entry(self, header: Json, body: bytes) -> None:
        entry_id = bytes.fromhex(header["id"])
        self.seq, self.chain = self.seq + 1, wire.next_chain(self.chain, entry_id, body)
        if (header["seq"], header["chain"]) != (self.seq, self.chain.hex()):
            raise Refusal(f"the log's chain breaks at entry {self.seq}")
        try:
            self.take_plaintext(*self.keys.decrypt(entry_id, body))
        except (ValueError, KeyError, TypeError) as error:
            print(f"warning: passed over entry {self.seq}: {error}", file=sys.stderr)

    def take_plaintext(self, header: Json, body: bytes) -> None:
        if header["format"] > 1:
            raise Refusal("the log has an entry in a newer format: upgrade")
        if header["kind"] == "rotated":
            raise Refusal("this skein was rotated")
        if header["kind"] == "moved":
            self.moved_to = header["to"]
        if header["kind"] == "part":
            batch = header["batch"]
            pieces = self.pieces[batch]
            pieces[header["index"]] = wire.unpack(body)
            if header["last"]:
                self.last_index[batch] = header["index"]
            if len(pieces) - 1 == self.last_index.get(batch):
                del self.pieces[batch], self.last_index[batch]
                self.apply(wire.split_items(b"".join(pieces[i] for i in range(len(pieces)))))

    def apply(self, items: list[Item]) -> None:
        """Applies all of a batch, or none of it."""
        updates = [(key, value) for key, value in items if not key.startswith(":")]
        try:
            for key, value in updates:
                strand.take(self.docs[key], key, value)
        except ValueError:
            for key, _ in updates:
                self.docs[key] = LoroDoc()
                self.docs[key].import_batch(self.applied[key])
            raise
        for key, value in items:
            if key.startswith(":"):
                self.facts[key] = max(self.facts.get(key, b""), value, key=lambda v: (len(v), v))
            else:
                self.applied[key].append(value)

    def export(self) -> bytes:
        records = (strand.read(self.docs[strand_id]) for strand_id in sorted(self.docs))
        return b"".join(wire.compact(record) + b"\n" for record in records if record)

    def record(self, strand_id: str) -> Json:
        if record := strand.read(self.docs[strand_id]):
            return record
        raise Refusal("there is no such strand")

    # Writing

    def append(self, entry_id: bytes, plaintext: bytes) -> bool:
        """Appends an entry, reads the log through it, and tells whether its id was new."""
        request = dict(type="append", log=self.keys.address.hex(), id=entry_id.hex())
        self.socket.send(wire.frame(request, self.keys.encrypt(entry_id, plaintext)))
        appended = self.receive("appended")
        self.read_through(appended["seq"])
        return bool(appended["fresh"])

    def send(self, items: list[Item]) -> None:
        for plaintext in wire.parts(wire.join_items(items), self.max_entry_bytes):
            self.append(secrets.token_bytes(16), plaintext)

    def create(self, title: str, description: str = "") -> str:
        prefix = json.loads(self.facts[":skein"])["id_prefix"]
        suffix = "".join(secrets.choice(string.digits + string.ascii_lowercase) for _ in range(8))
        strand_id, now = f"{prefix}-{suffix}", time_from_now()
        record = dict(id=strand_id, title=title, description=description, status="open")
        defaults = dict(priority=2, issue_type="task", created_by=self.author)
        times = dict(created_at=now, updated_at=now)
        self.send([(strand_id, strand.first_content(record | defaults | times))])
        return strand_id

    def edit(self, strand_id: str, changes: Json) -> None:
        """Not for `state` or `assignee`: an edit of those must also end the claim."""
        self.record(strand_id)
        update = strand.edit(self.docs[strand_id], changes, self.author, time_from_now())
        self.send([(strand_id, update)])

    def claim(self, strand_id: str) -> None:
        """Claims an open strand. Whether it is blocked or has open children is not checked."""
        slot = 0
        while True:
            doc = self.docs[strand_id]
            record, fields = self.record(strand_id), strand.stored(doc)
            assignee = record.get("assignee", self.author)
            if record["status"] != "open" or assignee != self.author:
                raise Refusal(f"it is {record['status']}, for {record.get('assignee', 'nobody')}")
            slot = max(slot, strand.highest_slot(fields)) + 1
            token, now = secrets.token_hex(8), time_from_now()
            grant = dict(slot=slot, at=now, holder=self.author, how="claimed")
            grant["until"] = time_from_now(LEASE)
            if after := strand.claim_in_force(fields)[0]:
                grant["after"] = after
            update = strand.edit(doc, {f"grant/{token}": grant}, self.author, now)
            [plaintext] = wire.parts(wire.join_items([(strand_id, update)]), self.max_entry_bytes)
            entry_id = self.keys.claim_id(strand_id, strand.generation(doc), slot)
            fresh = self.append(entry_id, plaintext)
            in_force = strand.claim_in_force(strand.stored(self.docs[strand_id]))[0]
            if fresh and in_force == token and self.record(strand_id)["status"] != "closed":
                return


@contextmanager
def join(doc_id: str, url: str, author: str, token: str | None = None) -> Iterator[Skein]:
    keys = Keys(doc_id)
    with connect(
        url,
        subprotocols=[Subprotocol("braid.1")],
        additional_headers={"Authorization": f"Bearer {token}"} if token else {},
        max_size=MAX_FRAME,
        proxy=None,
    ) as socket:
        yield Skein(socket, keys, author)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("export")
    create = commands.add_parser("create")
    create.add_argument("title")
    create.add_argument("--description", default="")
    edit = commands.add_parser("edit")
    edit.add_argument("id")
    edit.add_argument("field", choices=["title", *strand.PROSE])
    edit.add_argument("text")
    commands.add_parser("claim").add_argument("id")
    args = parser.parse_args()

    doc_id, url = os.getenv("BRAID_DOC_ID"), os.getenv("BRAID_SYNC_URL")
    if not doc_id or not url:
        raise Refusal("set BRAID_DOC_ID and BRAID_SYNC_URL")
    if any(doc_id.lower() in argument.lower() for argument in sys.argv):
        raise Refusal("a strand must not hold the doc id")
    title = args.text if vars(args).get("field") == "title" else vars(args).get("title")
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
