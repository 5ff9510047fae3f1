"""A small braid client, written from spec/ alone.

It reads BRAID_DOC_ID, BRAID_SYNC_URL, BRAID_AUTHOR and BRAID_RELAY_TOKEN. The sync server is a
relay, or a git remote written as git+URL. The client has no store: each run reads the whole log,
and a change that the sync server does not confirm is an error.
"""

import argparse
import getpass
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from websockets import WebSocketException

import strand
from git_log import GitLog
from git_remote import GIT_PREFIX, open_remote
from relay_log import connect_to_relay
from skein import Skein
from wire import Keys, Refusal


@contextmanager
def join(doc_id: str, url: str, author: str, token: str | None = None) -> Iterator[Skein]:
    """Yields a replica that has read the whole log from the relay or the git remote at `url`."""
    keys = Keys(doc_id)
    if url.startswith(GIT_PREFIX):
        with open_remote(url, keys.address) as remote:
            yield Skein(GitLog(remote), keys, author)
    else:
        with connect_to_relay(url, keys, token) as log:
            yield Skein(log, keys, author)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("export")
    create = commands.add_parser("create")
    create.add_argument("title")
    create.add_argument("--description", default="")
    edit = commands.add_parser("edit")
    edit.add_argument("id")
    edit.add_argument("field", choices=["title", *strand.PROSE_KEYS])
    edit.add_argument("text")
    claim = commands.add_parser("claim")
    claim.add_argument("id")
    return parser.parse_args()


def new_title(args: argparse.Namespace) -> str | None:
    """Returns the title that the command would set, if it sets one."""
    if args.command == "create":
        return str(args.title)
    if args.command == "edit" and args.field == "title":
        return str(args.text)
    return None


def main() -> None:
    args = parse_arguments()
    doc_id = os.getenv("BRAID_DOC_ID")
    url = os.getenv("BRAID_SYNC_URL")
    if not doc_id or not url:
        raise Refusal("set BRAID_DOC_ID and BRAID_SYNC_URL")
    if any(doc_id.lower() in argument.lower() for argument in sys.argv):
        raise Refusal("a strand must not hold the doc id")
    title = new_title(args)
    if title is not None and not title.strip():
        raise Refusal("the title is blank")

    author = os.getenv("BRAID_AUTHOR") or getpass.getuser()
    with join(doc_id, url, author, os.getenv("BRAID_RELAY_TOKEN")) as skein:
        match args.command:
            case "export":
                sys.stdout.buffer.write(skein.export())
            case "create":
                print(skein.create(args.title, args.description))
            case "edit":
                skein.edit(args.id, {args.field: args.text})
            case "claim":
                skein.claim(args.id)


if __name__ == "__main__":
    try:
        main()
    except (Refusal, OSError, WebSocketException) as error:
        sys.exit(f"error: {error}")
