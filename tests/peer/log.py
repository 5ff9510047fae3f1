"""What a replica needs from a log, wherever the log is kept. This module does no I/O."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from wire import Refusal

MAX_HEADER_BYTES = 4096
MAX_BODY_BYTES = 8 << 20


@dataclass(frozen=True)
class Entry:
    """One entry of a log. Its body is encrypted. Its effect, if any, closes or opens the log."""

    id: bytes
    body: bytes
    effect: str | None = None

    def header(self) -> dict[str, str]:
        """Returns the keys that describe the entry both to a relay and in a git commit."""
        header = {"id": self.id.hex()}
        if self.effect:
            header["effect"] = self.effect
        return header


# A log calls this for each of its entries in order, with the entry's number.
EntryHandler = Callable[[int, Entry], None]


class LogClosed(Refusal):
    """The log is paused or sealed. Only a replica can tell why, because that is encrypted."""


class Log(Protocol):
    """An ordered list of entries, which accepts each id once."""

    max_entry_bytes: int

    def open(self, handle_entry: EntryHandler) -> None:
        """Hands over the whole log, and then raises LogClosed if it is closed."""

    def append(self, entries: list[Entry]) -> None:
        """Appends the entries whose ids are new, and hands over the log as far as the last one.

        Raises LogClosed if the log has been closed since it was opened.
        """
