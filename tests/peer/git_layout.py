"""The file that each commit of a log holds, as spec/git.md defines it. This module does no I/O."""

import re
from io import BytesIO

import wire
from log import MAX_BODY_BYTES, MAX_HEADER_BYTES, Entry
from wire import Json, Refusal

FILE_NAME = "entries"
LAYOUT_FORMAT = 1
RELAY_ID_BYTES = 16
MAX_FILE_BYTES = 32 << 20
# A writer stops well short of that, because a host may refuse a large file.
FULL_COMMIT_BYTES = 8 << 20
EFFECTS = ("pause", "resume", "seal")


def encode_file(relay_id: bytes, entries: list[Entry]) -> bytes:
    first_line = wire.frame({"format": LAYOUT_FORMAT, "relay": relay_id.hex()})
    frames = [
        wire.frame({**entry.header(), "size": len(entry.body)}, entry.body) for entry in entries
    ]
    return first_line + b"".join(frames)


def decode_file(content: bytes) -> tuple[bytes, list[Entry]]:
    """Returns the relay id and the entries. Raises ValueError unless all of the file parses."""
    stream = BytesIO(content)
    first_line = read_line(stream)

    # The format is checked first, because the rest of a newer file may not parse here.
    layout_format = whole_number(first_line, "format")
    if layout_format > LAYOUT_FORMAT:
        raise Refusal("the log has a commit in a newer format: upgrade")
    relay_id = hex_bytes(first_line, "relay", RELAY_ID_BYTES)

    entries = []
    while stream.tell() < len(content):
        entries.append(read_entry(stream))
    return relay_id, entries


def entries_for_one_commit(entries: list[Entry]) -> list[Entry]:
    """Returns the first entries, up to the one that fills a commit."""
    size = 0
    for count, entry in enumerate(entries, start=1):
        size += len(entry.body)
        if size >= FULL_COMMIT_BYTES:
            return entries[:count]
    return entries


def read_entry(stream: BytesIO) -> Entry:
    header = read_line(stream)
    entry_id = hex_bytes(header, "id", wire.ENTRY_ID_BYTES)
    effect = header.get("effect")
    if effect is not None and effect not in EFFECTS:
        raise ValueError("an entry has an unknown effect")
    size = whole_number(header, "size")
    if size > MAX_BODY_BYTES:
        raise ValueError("an entry is too large")
    body = stream.read(size)
    if len(body) < size:
        raise ValueError("an entry is cut short")
    return Entry(entry_id, body, effect)


def read_line(stream: BytesIO) -> Json:
    line = stream.readline(MAX_HEADER_BYTES + len(b"\n"))
    if not line.endswith(b"\n"):
        raise ValueError("a line is too long, or is cut short")
    header, _ = wire.unframe(line)
    return header


def whole_number(header: Json, key: str) -> int:
    value = header.get(key)
    # `isinstance` would let `true` through, because Python's booleans are integers.
    if type(value) is not int or value < 0:
        raise ValueError(f"`{key}` is not a whole number")
    return value


def hex_bytes(header: Json, key: str, length: int) -> bytes:
    value = header.get(key)
    if not isinstance(value, str) or not re.fullmatch("[0-9a-f]" * 2 * length, value):
        raise ValueError(f"`{key}` is not {length} bytes in hex")
    return bytes.fromhex(value)
