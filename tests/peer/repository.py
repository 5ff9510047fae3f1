"""A bare repository on disk, which the tests use as a remote.

It shares no code with the client, so a mistake in the client cannot hide itself here.
"""

import os
import subprocess
from pathlib import Path


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.sync_server = f"git+{path}"
        self.git("init", "--bare", "--initial-branch=main")

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        command = ["git", f"--git-dir={self.path}"]
        command += ["-c", "user.name=test", "-c", "user.email=test@invalid", *args]
        env = {"PATH": os.environ["PATH"]}
        result = subprocess.run(command, input=stdin, env=env, stdout=subprocess.PIPE, check=True)
        return result.stdout

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return self.git(*args, stdin=stdin).decode().strip()

    def ref(self) -> str:
        """Returns the log's ref, which must be the only one."""
        [ref] = self.text("for-each-ref", "--format=%(refname)").split()
        return ref

    def commits(self) -> list[str]:
        """Returns the log's commits, oldest first."""
        return self.text("rev-list", "--reverse", self.ref()).split()

    def file(self, commit: str) -> bytes:
        return self.git("cat-file", "blob", f"{commit}:entries")

    def first_line(self) -> bytes:
        """Returns the line that starts the file in braid's first commit."""
        content = self.file(self.commits()[0])
        return content.splitlines(keepends=True)[0]

    def make_commit(self, content: bytes, parents: list[str], name: str = "entries") -> str:
        """Makes a commit that has one file, and leaves the ref where it is."""
        blob = self.text("hash-object", "-w", "--stdin", stdin=content)
        tree = self.text("mktree", stdin=f"100644 blob {blob}\t{name}\n".encode())
        options = [option for parent in parents for option in ("-p", parent)]
        return self.text("commit-tree", *options, "-m", "made by a test", tree)

    def add_commit(self, content: bytes, name: str = "entries") -> None:
        commit = self.make_commit(content, [self.ref()], name)
        self.move_ref(commit)

    def move_ref(self, commit: str) -> None:
        self.git("update-ref", self.ref(), commit)
