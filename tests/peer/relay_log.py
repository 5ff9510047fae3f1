"""A log that a relay keeps, reached over a WebSocket as spec/protocol.md describes."""

from collections.abc import Iterator
from contextlib import contextmanager

from websockets import Subprotocol
from websockets.sync.client import ClientConnection, connect

import wire
from log import MAX_BODY_BYTES, MAX_HEADER_BYTES, Entry, EntryHandler, LogClosed
from wire import Json, Keys, Refusal

TIMEOUT_SECONDS = 30
MAX_FRAME_BYTES = MAX_HEADER_BYTES + len(b"\n") + MAX_BODY_BYTES


class RelayLog:
    """A `Log` on one connection. The relay applies the log's rules, so this class only asks."""

    handle_entry: EntryHandler

    def __init__(self, socket: ClientConnection, keys: Keys) -> None:
        self.socket = socket
        self.keys = keys

        # The number of the last entry read, and the hash of the log up to that entry.
        self.seq = 0
        self.chain = wire.EMPTY_LOG_CHAIN

        hello = self.receive("hello")
        self.max_entry_bytes: int = hello["max_entry_bytes"]
        self.challenge = bytes.fromhex(hello["challenge"])

    def open(self, handle_entry: EntryHandler) -> None:
        self.handle_entry = handle_entry
        self.socket.send(wire.frame(self.keys.open_request(self.challenge)))
        opened = self.receive("opened")
        self.seq = opened["after"]
        self.chain = bytes.fromhex(opened["chain"])
        self.read_through(opened["head"])
        if "closed" in opened:
            raise LogClosed

    def append(self, entries: list[Entry]) -> None:
        for entry in entries:
            request = {"type": "append", "log": self.keys.address.hex(), **entry.header()}
            self.socket.send(wire.frame(request, entry.body))
            appended = self.receive("appended")
            self.read_through(appended["seq"])

    def receive(self, wanted_type: str) -> Json:
        """Returns the header of the next frame of this type. Hands over each entry on the way."""
        while True:
            message = self.socket.recv(TIMEOUT_SECONDS, decode=False)
            header, body = wire.unframe(message)
            if header["type"] == "refused" and header["code"] == "closed":
                raise LogClosed
            if header["type"] == "refused":
                raise Refusal(f"the relay says {header['code']}: {header['message']}")
            if header["type"] == "entry":
                self.read_entry(header, body)
            if header["type"] == wanted_type:
                return header

    def read_through(self, seq: int) -> None:
        """Reads the log up to and including entry number `seq`."""
        while self.seq < seq:
            self.receive("entry")

    def read_entry(self, header: Json, body: bytes) -> None:
        """Checks that an entry continues the log, and hands it over."""
        entry = Entry(bytes.fromhex(header["id"]), body)
        self.seq += 1
        self.chain = wire.next_chain(self.chain, entry.id, entry.body)
        if (header["seq"], header["chain"]) != (self.seq, self.chain.hex()):
            raise Refusal(f"the log's chain breaks at entry {self.seq}")
        self.handle_entry(self.seq, entry)


@contextmanager
def connect_to_relay(url: str, keys: Keys, token: str | None) -> Iterator[RelayLog]:
    with connect(
        url,
        subprotocols=[Subprotocol("braid.1")],
        additional_headers={"Authorization": f"Bearer {token}"} if token else {},
        max_size=MAX_FRAME_BYTES,
        proxy=None,
    ) as socket:
        yield RelayLog(socket, keys)
