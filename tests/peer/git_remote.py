"""Reaches one ref of a git remote, by running `git` in a temporary bare repository."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from git_layout import FILE_NAME, MAX_FILE_BYTES
from wire import Refusal

GIT_PREFIX = "git+"
# Anything else could be the name of a remote, an option, or a command such as `ext::sh`.
URL_FORMS = (
    r"(https?|ssh|git|file)://.+",
    r"\w[\w.-]*@\w[\w.-]*:.+",
    r"/.*",
)
COMMIT_MESSAGE = "braid [skip ci]"
# The remote must not learn who the user is, or which time zone they are in.
ANONYMOUS_AUTHOR = {
    "GIT_AUTHOR_NAME": "braid",
    "GIT_AUTHOR_EMAIL": "braid@invalid",
    "GIT_COMMITTER_NAME": "braid",
    "GIT_COMMITTER_EMAIL": "braid@invalid",
    "TZ": "UTC",
}
# git sets some of these for a hook. They would send our objects to the user's own repository.
UNWANTED_VARIABLES = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
    *("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"),
)
# The user's hooks, signature, encoding and upkeep are meant for the user's own repositories.
SETTINGS = (
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "push.gpgSign=false"),
    *("-c", "i18n.commitEncoding=UTF-8"),
    *("-c", "maintenance.auto=false"),
)


class GitFailed(Refusal):
    """git exited with an error. The message has git's own words."""


def parse_sync_server(sync_server: str, address: bytes) -> tuple[str, str]:
    """Returns the remote's URL, and the ref that holds the log at `address`."""
    # The ending starts at the last `#`, because a path may have one of its own.
    url, *endings = sync_server.removeprefix(GIT_PREFIX).rsplit("#", maxsplit=1)
    if not any(re.fullmatch(form, url) for form in URL_FORMS):
        raise Refusal("a URL or an absolute path must follow git+")
    if not endings:
        return url, f"refs/braid/{address.hex()}"
    [ending] = endings
    if ending == "branch":
        return url, f"refs/heads/braid/{address.hex()}"
    if ending.startswith("branch="):
        folder = ending.removeprefix("branch=")
        return url, f"refs/heads/{folder}/{address.hex()}"
    raise Refusal("a remote may end only in #branch or #branch=FOLDER")


class Remote:
    """One ref of a remote. A commit is named by its hash, and `None` stands for no commit."""

    def __init__(self, url: str, ref: str, folder: str) -> None:
        self.url = url
        self.ref = ref
        self.folder = folder
        self.git("init", "--bare", "--template=")

    def fetch(self) -> list[str]:
        """Returns the ref's commits along first parents, oldest first."""
        # With a pattern, a missing ref is no error, and `--prune` then removes our copy of it.
        refspec = f"+{self.ref}*:{self.ref}*"
        self.git("fetch", "--quiet", "--prune", "--no-tags", "--", self.url, refspec)
        commits = self.git("rev-list", "--first-parent", "--reverse", "--ignore-missing", self.ref)
        return commits.decode().split()

    def read_files(self, commits: list[str]) -> list[bytes | None]:
        """Returns each commit's file, or None where it is missing or too large."""
        # Asking for all of them at once saves starting a process for each commit.
        names = [f"{commit}:{FILE_NAME}\n" for commit in commits]
        sizes = self.file_sizes(names)
        wanted = [name for name in sizes if sizes[name] <= MAX_FILE_BYTES]
        output = BytesIO(self.git("cat-file", "--batch", stdin="".join(wanted).encode()))

        # Each file comes after a line that describes it, and before a newline.
        files = {}
        for name in wanted:
            output.readline()
            files[name] = output.read(sizes[name])
            output.readline()
        return [files.get(name) for name in names]

    def file_sizes(self, names: list[str]) -> dict[str, int]:
        """Returns the sizes by name, and leaves out each name that is not a file's."""
        query = "--batch-check=%(objecttype) %(objectsize)"
        answers = self.git("cat-file", query, stdin="".join(names).encode())
        sizes = {}
        for name, answer in zip(names, answers.splitlines(), strict=True):
            if answer.startswith(b"blob "):
                sizes[name] = int(answer.removeprefix(b"blob "))
        return sizes

    def commit(self, content: bytes, parent: str | None) -> str:
        """Makes a commit whose only file has this content. It is not on the remote yet."""
        blob = self.write_object("hash-object", "-w", "--stdin", stdin=content)
        listing = f"100644 blob {blob}\t{FILE_NAME}\n"
        tree = self.write_object("mktree", stdin=listing.encode())
        parents = ["-p", parent] if parent else []
        return self.write_object("commit-tree", *parents, "-m", COMMIT_MESSAGE, tree)

    def push(self, commit: str, expected: str | None) -> None:
        """Moves the ref to `commit`. Raises GitFailed unless the ref was still at `expected`."""
        lease = f"--force-with-lease={self.ref}:{expected or ''}"
        self.git("push", "--quiet", lease, "--", self.url, f"{commit}:{self.ref}")

    def write_object(self, *args: str, stdin: bytes = b"") -> str:
        """Runs a git command that stores an object, and returns the object's hash."""
        return self.git(*args, stdin=stdin).decode().strip()

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        """Runs git in the temporary repository, and returns what it printed."""
        env = {name: value for name, value in os.environ.items() if name not in UNWANTED_VARIABLES}
        result = subprocess.run(
            ["git", f"--git-dir={self.folder}", *SETTINGS, *args],
            input=stdin,
            env=env | ANONYMOUS_AUTHOR,
            capture_output=True,
        )
        if result.returncode != 0:
            words = result.stderr.decode(errors="replace").strip()
            raise GitFailed(f"git {args[0]} failed: {self.without_password(words)}")
        return result.stdout

    def without_password(self, text: str) -> str:
        """Hides the URL's password, which git and ssh may repeat in an error."""
        credentials = re.match(r"\w+://[^/:]*:(?P<password>[^/]+)@", self.url)
        if not credentials:
            return text
        password = credentials["password"]
        # git undoes percent-encoding before it passes a URL on, so both forms can appear.
        return text.replace(password, "[redacted]").replace(unquote(password), "[redacted]")


@contextmanager
def open_remote(sync_server: str, address: bytes) -> Iterator[Remote]:
    """Yields the remote that a sync server names. The temporary repository is deleted after."""
    url, ref = parse_sync_server(sync_server, address)
    with TemporaryDirectory(prefix="braid-peer-") as folder:
        yield Remote(url, ref, folder)
