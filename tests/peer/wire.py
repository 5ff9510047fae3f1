"""Keys, frames, entries and batches, as spec/protocol.md gives them. No I/O."""

import json
import secrets
from collections.abc import Iterator
from typing import Any

import zstandard
from blake3 import blake3
from nacl.exceptions import CryptoError
from nacl.secret import Aead
from nacl.signing import SigningKey

Json = dict[str, Any]
Item = tuple[str, bytes]

NO_CHAIN = bytes(32)
MAX_UNPACKED = 32 << 20


class Refusal(Exception):
    """Something that the client cannot or will not do. It never holds the doc id."""


def compact(value: object) -> bytes:
    """JSON as it is hashed and exported."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def derive(context: str, material: bytes) -> bytes:
    return blake3(material, derive_key_context=context).digest()


def decode_doc_id(doc_id: str) -> bytes:
    """Bech32m (BIP 350), for one prefix and one length."""
    prefix, _, data = doc_id.lower().partition("1")
    digits = ["qpzry9x8gf2tvdw0s3jn54khce6mua7l".find(c) for c in data]
    check = 1
    for digit in [*(c >> 5 for c in b"braid"), 0, *(c & 31 for c in b"braid"), *digits]:
        top, check = check >> 25, (check & 0x1FFFFFF) << 5 ^ digit
        for bit, term in enumerate((0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)):
            check ^= term * (top >> bit & 1)
    if prefix != "braid" or len(digits) != 58 or -1 in digits or check != 0x2BC830A3:
        raise Refusal("that is not a doc id")
    bits = "".join(f"{digit:05b}" for digit in digits)
    return int(bits[:256], 2).to_bytes(32)


def frame(header: Json, body: bytes = b"") -> bytes:
    return compact(header) + b"\n" + body


def unframe(message: bytes) -> tuple[Json, bytes]:
    line, body = message.split(b"\n", 1)
    header = json.loads(line)
    if not isinstance(header, dict):
        raise ValueError("the header is not an object")
    return header, body


def next_chain(chain: bytes, entry_id: bytes, body: bytes) -> bytes:
    return blake3(chain + entry_id + body).digest()


class Keys:
    """All that follows from a doc id."""

    def __init__(self, doc_id: str) -> None:
        secret = decode_doc_id(doc_id)
        self.access = SigningKey(derive("braid 1 log access", secret))
        self.address = bytes(self.access.verify_key)
        self.entry = Aead(derive("braid 1 entry encryption", secret))
        self.slot = derive("braid 1 claim slot", secret)

    def open_request(self, challenge: bytes) -> Json:
        """Asks for the log from its start."""
        proof = self.access.sign(b"braid 1 open" + challenge + self.address).signature
        log = self.address.hex()
        return dict(type="open", log=log, proof=proof.hex(), after=0, chain=NO_CHAIN.hex())

    def encrypt(self, entry_id: bytes, plaintext: bytes, nonce: bytes | None = None) -> bytes:
        """An entry's body. The nonce is random unless one is given."""
        return bytes(self.entry.encrypt(plaintext, self.address + entry_id, nonce))

    def decrypt(self, entry_id: bytes, body: bytes) -> tuple[Json, bytes]:
        try:
            return unframe(self.entry.decrypt(body, self.address + entry_id))
        except CryptoError as error:
            raise ValueError("it does not decrypt") from error

    def claim_id(self, strand_id: str, generation: int, slot: int) -> bytes:
        material = generation.to_bytes(8) + slot.to_bytes(8) + strand_id.encode()
        return blake3(material, key=self.slot).digest(16)


def join_items(items: list[Item]) -> bytes:
    fields = (field for key, value in items for field in (key.encode(), value))
    return b"".join(len(field).to_bytes(4) + field for field in fields)


def split_items(batch: bytes) -> list[Item]:
    fields, at = [], 0
    while at < len(batch):
        start = at + 4
        at = start + int.from_bytes(batch[at:start])
        fields.append(batch[start:at])
    if at != len(batch):
        raise ValueError("the batch is cut short")
    return [(key.decode(), value) for key, value in zip(fields[::2], fields[1::2], strict=True)]


def parts(batch: bytes, max_entry_bytes: int) -> Iterator[bytes]:
    """The plaintexts of the entries that carry a batch."""
    # Half leaves room for the header, the nonce, the tag, and bytes that grow when packed.
    size = min(1 << 20, max_entry_bytes // 2)
    batch_id = secrets.token_hex(16)
    for index, at in enumerate(range(0, len(batch), size)):
        last = at + size >= len(batch)
        header = dict(format=1, kind="part", batch=batch_id, index=index, last=last)
        yield frame(header, zstandard.compress(batch[at : at + size]))


def unpack(body: bytes) -> bytes:
    try:
        piece = zstandard.ZstdDecompressor().stream_reader(body).read(MAX_UNPACKED + 1)
    except zstandard.ZstdError as error:
        raise ValueError("it does not unpack") from error
    if len(piece) > MAX_UNPACKED:
        raise ValueError("it is too large when unpacked")
    return piece
