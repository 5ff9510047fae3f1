"""Keys, frames, entries and batches, as spec/protocol.md defines them. This module does no I/O.

A change is a batch of items, and an item is a key with a value. A batch is cut into parts, each
part is encrypted as one entry of the log, and each entry travels to the relay in a frame.
"""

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

EMPTY_LOG_CHAIN = bytes(32)
ENTRY_FORMAT = 1
ENTRY_ID_BYTES = 16
BATCH_ID_BYTES = 16
LENGTH_PREFIX_BYTES = 4
MAX_PIECE_BYTES = 1 << 20
MAX_DECOMPRESSED_BYTES = 32 << 20

SECRET_BYTES = 32
DOC_ID_PREFIX = "braid"
DOC_ID_DIGITS = 58  # 52 for the secret, then 6 for the checksum.

# These three come from BIP 350, which defines the Bech32m encoding.
BECH32_ALPHABET = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
BECH32_GENERATOR = (0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)
BECH32M_VALID_CHECKSUM = 0x2BC830A3


class Refusal(Exception):
    """Something that the client cannot or will not do. The message never holds the doc id."""


def compact_json(value: object) -> bytes:
    """Encodes JSON in the form that is hashed and exported: UTF-8, with no added spaces."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def derive(context: str, material: bytes) -> bytes:
    """Derives 32 bytes from `material` with BLAKE3. Each `context` gives an unrelated result."""
    return blake3(material, derive_key_context=context).digest()


def bech32_checksum(prefix: str, digits: list[int]) -> int:
    """Computes BIP 350's `polymod` over a prefix and the 5-bit digits that follow it."""
    high_bits = [byte >> 5 for byte in prefix.encode()]
    low_bits = [byte & 0b11111 for byte in prefix.encode()]
    checksum = 1
    for digit in [*high_bits, 0, *low_bits, *digits]:
        overflow = checksum >> 25
        checksum = ((checksum & 0x1FFFFFF) << 5) ^ digit
        for bit, term in enumerate(BECH32_GENERATOR):
            if (overflow >> bit) & 1:
                checksum ^= term
    return checksum


def decode_doc_id(doc_id: str) -> bytes:
    """Returns the secret that a doc id encodes in Bech32m."""
    prefix, _, data = doc_id.lower().partition("1")
    digits = [BECH32_ALPHABET.find(character) for character in data]
    is_valid = (
        prefix == DOC_ID_PREFIX
        and len(data) == DOC_ID_DIGITS
        and all(character in BECH32_ALPHABET for character in data)
        and bech32_checksum(prefix, digits) == BECH32M_VALID_CHECKSUM
    )
    if not is_valid:
        raise Refusal("that is not a doc id")
    bits = "".join(f"{digit:05b}" for digit in digits)
    secret_bits = bits[: SECRET_BYTES * 8]
    return int(secret_bits, 2).to_bytes(SECRET_BYTES)


def frame(header: Json, body: bytes = b"") -> bytes:
    """Joins a header and a body. Both a frame and an entry's plaintext have this layout."""
    return compact_json(header) + b"\n" + body


def unframe(message: bytes) -> tuple[Json, bytes]:
    """Splits a frame, or an entry's plaintext, into its header and its body."""
    header_line, body = message.split(b"\n", 1)
    try:
        # Given bytes, Python would also accept UTF-16 and a byte-order mark.
        header = json.loads(header_line.decode())
    except RecursionError as error:
        raise ValueError("the header is nested too deeply") from error
    if not isinstance(header, dict):
        raise ValueError("the header is not an object")
    return header, body


def next_chain(chain: bytes, entry_id: bytes, body: bytes) -> bytes:
    """Extends the chain, which is a running hash of the log's entries, by one entry."""
    return blake3(chain + entry_id + body).digest()


class Keys:
    """The keys that are derived from a doc id, and the address of its log."""

    def __init__(self, doc_id: str) -> None:
        secret = decode_doc_id(doc_id)
        self.access_key = SigningKey(derive("braid 1 log access", secret))
        self.address = bytes(self.access_key.verify_key)
        self.entry_cipher = Aead(derive("braid 1 entry encryption", secret))
        self.slot_key = derive("braid 1 claim slot", secret)

    def open_request(self, challenge: bytes) -> Json:
        """Builds the header that asks for the whole log. Signing `challenge` proves access."""
        signed = self.access_key.sign(b"braid 1 open" + challenge + self.address)
        return {
            "type": "open",
            "log": self.address.hex(),
            "proof": signed.signature.hex(),
            "after": 0,
            "chain": EMPTY_LOG_CHAIN.hex(),
        }

    def encrypt(self, entry_id: bytes, plaintext: bytes, nonce: bytes | None = None) -> bytes:
        """Returns an entry's body. The nonce is random unless one is given."""
        associated_data = self.address + entry_id
        return bytes(self.entry_cipher.encrypt(plaintext, associated_data, nonce))

    def decrypt(self, entry_id: bytes, body: bytes) -> tuple[Json, bytes]:
        """Decrypts an entry's body, and splits the plaintext into its own header and body."""
        associated_data = self.address + entry_id
        try:
            plaintext = self.entry_cipher.decrypt(body, associated_data)
        except CryptoError as error:
            raise ValueError("it does not decrypt") from error
        return unframe(plaintext)

    def claim_id(self, strand_id: str, generation: int, slot: int) -> bytes:
        """Returns the entry id for a claim.

        Rivals for one slot compute the same id. The relay accepts an id only once, so one wins.
        """
        material = generation.to_bytes(8) + slot.to_bytes(8) + strand_id.encode()
        return blake3(material, key=self.slot_key).digest(ENTRY_ID_BYTES)


def join_items(items: list[Item]) -> bytes:
    """Encodes a batch: each key and each value in turn, with its length in front."""
    batch = bytearray()
    for key, value in items:
        for field in (key.encode(), value):
            batch += len(field).to_bytes(LENGTH_PREFIX_BYTES)
            batch += field
    return bytes(batch)


def split_items(batch: bytes) -> list[Item]:
    """Decodes a batch. This is the inverse of `join_items`."""
    fields = []
    offset = 0
    while offset < len(batch):
        field_start = offset + LENGTH_PREFIX_BYTES
        field_end = field_start + int.from_bytes(batch[offset:field_start])
        fields.append(batch[field_start:field_end])
        offset = field_end
    if offset != len(batch):
        raise ValueError("the batch is cut short")
    keys = fields[0::2]
    values = fields[1::2]
    return [(key.decode(), value) for key, value in zip(keys, values, strict=True)]


def parts(batch: bytes, max_entry_bytes: int) -> Iterator[bytes]:
    """Cuts a batch into pieces, and yields the plaintext of the entry that carries each."""
    # The other half is room for the header, the nonce, the tag, and data that compression enlarges.
    piece_size = min(MAX_PIECE_BYTES, max_entry_bytes // 2)
    batch_id = secrets.token_hex(BATCH_ID_BYTES)
    for index, start in enumerate(range(0, len(batch), piece_size)):
        end = start + piece_size
        header = {
            "format": ENTRY_FORMAT,
            "kind": "part",
            "batch": batch_id,
            "index": index,
            "last": end >= len(batch),
        }
        yield frame(header, zstandard.compress(batch[start:end]))


def decompress(body: bytes) -> bytes:
    """Returns the piece of a batch that a part's body holds."""
    try:
        reader = zstandard.ZstdDecompressor().stream_reader(body)
        # Asking for one byte more than the limit shows whether the piece exceeds it.
        piece = reader.read(MAX_DECOMPRESSED_BYTES + 1)
    except zstandard.ZstdError as error:
        raise ValueError("it does not unpack") from error
    if len(piece) > MAX_DECOMPRESSED_BYTES:
        raise ValueError("it is too large when unpacked")
    return piece
