"""What every test starts from."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from machine import Machine


@pytest.fixture
def machine() -> Iterator[Machine]:
    """A machine whose project has a skein, and no host set up."""
    # Codex's sandbox may write anywhere in /tmp, so a home there would prove nothing.
    with tempfile.TemporaryDirectory(prefix="braid-hosts-", dir="/var/tmp") as home:
        machine = Machine(Path(home).resolve())
        machine.run("braid", "init")
        yield machine
