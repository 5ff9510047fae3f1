"""Runs braid and the client side by side, for the tests."""

import json
import os
import random
import subprocess
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

import strand
from client import join
from skein import Skein
from wire import Json

HERE = Path(__file__).parent
BRAID = os.environ["BRAID_UNDER_TEST"]
MAX_ENTRY_BYTES = 65536


def noise(length: int) -> str:
    """Returns random hex digits, which are the same on each run and compress only by half."""
    return random.Random(length).randbytes(length // 2).hex()


def grant_count(skein: Skein, strand_id: str) -> int:
    """How many claims on a strand have been granted, as far as the client has read."""
    fields = strand.current_fields(skein.docs[strand_id])
    return len(strand.with_prefix(fields, "grant/"))


@dataclass
class Machine:
    """One home folder, from which braid and the client both run."""

    home: Path
    url: str
    doc_id: str = ""
    may_skip_entries: bool = False
    extra_env: dict[str, str] = field(default_factory=dict)

    def run(self, *command: str, stdin: str = "", url: str | None = None) -> bytes:
        """Returns the stdout of a command that must succeed. `url` overrides the machine's."""
        self.home.mkdir(exist_ok=True)
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "BRAID_AUTHOR": self.home.name,
            "BRAID_DOC_ID": self.doc_id,
            "BRAID_SYNC_URL": self.url if url is None else url,
            "BRAID_SYNC_TIMEOUT": "30",
            # Otherwise braid would not see what the client has just pushed to a git remote.
            "BRAID_FETCH_INTERVAL": "0",
            **self.extra_env,
        }
        result = subprocess.run(
            command, input=stdin.encode(), env=env, cwd=self.home, capture_output=True, timeout=60
        )
        assert result.returncode == 0, result.stderr.decode()
        assert self.may_skip_entries or b"passed over" not in result.stderr
        return result.stdout

    def braid(self, *args: str, stdin: str = "") -> str:
        return self.run(BRAID, *args, stdin=stdin).decode().strip()

    def start_skein(self) -> None:
        """Starts an empty skein, and uploads it to the sync server."""
        output = self.braid("init", "--prefix", "demo", "--print-only", "--json")
        self.doc_id = json.loads(output)["doc_id"]
        self.braid("sync")

    def offline(self, *args: str, stdin: str = "") -> str:
        """Runs braid with no sync server, so that the change waits in its outbox."""
        return self.run(BRAID, *args, stdin=stdin, url="").decode().strip()

    def client(self, *args: str) -> bytes:
        return self.run(sys.executable, str(HERE / "client.py"), *args)

    def join(self) -> AbstractContextManager[Skein]:
        return join(self.doc_id, self.url, "peer")

    def agreed_records(self) -> dict[str, Json]:
        """Checks that braid and the client export the same bytes. Returns the records by id."""
        self.braid("sync")
        export = self.run(BRAID, "export")
        assert self.client("export") == export
        records = [json.loads(line) for line in export.splitlines()]
        return {record["id"]: record for record in records}
