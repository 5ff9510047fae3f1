"""A log that a git remote keeps, as spec/git.md describes.

A remote knows nothing of logs. So this module decides what a relay would: which entries count,
and whether the log is closed.
"""

import secrets
import sys

import git_layout
from git_remote import GitFailed, Remote
from log import MAX_BODY_BYTES, Entry, EntryHandler, LogClosed
from wire import Refusal


class GitLog:
    """A `Log` on one ref.

    It works out no chains. A commit's hash already stands for all that came before it.
    """

    max_entry_bytes = MAX_BODY_BYTES
    handle_entry: EntryHandler

    def __init__(self, remote: Remote) -> None:
        self.remote = remote
        # The commits that have been read, oldest first, and the ids of the entries that count.
        self.commits: list[str] = []
        self.entry_ids: set[bytes] = set()
        self.is_paused = False
        self.is_sealed = False
        # Each readable commit replaces this, so the random id is used only for an empty log.
        self.relay_id = secrets.token_bytes(git_layout.RELAY_ID_BYTES)

    def open(self, handle_entry: EntryHandler) -> None:
        self.handle_entry = handle_entry
        self.catch_up()
        if self.is_paused or self.is_sealed:
            raise LogClosed

    def append(self, entries: list[Entry]) -> None:
        while True:
            # The ids are checked in each round, because a rival's commit may have taken one.
            waiting = [entry for entry in entries if entry.id not in self.entry_ids]
            if not waiting:
                return
            if not self.admits(waiting[0]):
                raise LogClosed
            self.try_push(git_layout.entries_for_one_commit(waiting))

    def try_push(self, entries: list[Entry]) -> None:
        """Pushes one commit and reads it. If another came first, reads that one instead."""
        parent = self.commits[-1] if self.commits else None
        content = git_layout.encode_file(self.relay_id, entries)
        commit = self.remote.commit(content, parent)
        try:
            self.remote.push(commit, expected=parent)
        except GitFailed:
            # Only a fetch tells an overtaken push from one that the remote will never take.
            has_moved = self.catch_up()
            if not has_moved:
                raise
        else:
            self.read_commit(commit, content)

    def catch_up(self) -> bool:
        """Fetches, and reads the new commits. Tells whether there were any."""
        commits = self.remote.fetch()
        known_count = len(self.commits)
        if commits[:known_count] != self.commits:
            # A change may depend on entries that are now gone, so it must not be pushed.
            raise Refusal("the log was rewound or deleted: run `braid sync` to fill it again")
        new_commits = commits[known_count:]
        files = self.remote.read_files(new_commits)
        for commit, content in zip(new_commits, files, strict=True):
            self.read_commit(commit, content)
        return bool(new_commits)

    def read_commit(self, commit: str, content: bytes | None) -> None:
        """Takes the entries of a commit's file, or none of them if the file is unreadable."""
        try:
            if content is None:
                raise ValueError("its file is missing or too large")
            self.relay_id, entries = git_layout.decode_file(content)
        except ValueError as error:
            print(f"warning: passed over commit {commit}: {error}", file=sys.stderr)
            entries = []
        for entry in entries:
            if self.admits(entry):
                self.take(entry)
        self.commits.append(commit)

    def admits(self, entry: Entry) -> bool:
        """Tells whether a relay would append this entry to the log as it stands."""
        if self.is_sealed or entry.id in self.entry_ids:
            return False
        return entry.effect is not None or not self.is_paused

    def take(self, entry: Entry) -> None:
        """Makes an entry the log's next, and hands it over."""
        self.entry_ids.add(entry.id)
        match entry.effect:
            case "pause":
                self.is_paused = True
            case "resume":
                self.is_paused = False
            case "seal":
                self.is_sealed = True
        seq = len(self.entry_ids)
        self.handle_entry(seq, entry)
