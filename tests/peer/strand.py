"""A strand's Loro document, as spec/document.md defines it. This module does no I/O.

A strand has one generation for each time that it was created: deleting it and importing it again
starts the next. The document's root holds the current generation as a flat map of fields, with
keys such as `title`, `label/bug` and `grant/TOKEN`. A record is the same strand in the form that an
export gives it. A peer id is Loro's name for the author of a change.
"""

import secrets
from datetime import datetime
from typing import cast

from loro import ExportMode, LoroDoc, LoroMap, LoroText, ValueOrContainer, VersionVector

from wire import Json, compact_json, derive

PROSE_KEYS = ("description", "design", "acceptance_criteria", "notes")
STATE_KEYS = ("status", "closed_at", "close_reason", "defer_until")
EDGE_KEYS = ("depends_on_id", "type", "created_at", "created_by")
COMMENT_KEYS = ("id", "author", "created_at", "text")
# The fields that hold one plain value each, in the order that a new strand writes them.
PLAIN_KEYS = (
    *("id", "title", "state", "priority", "issue_type"),
    *("created_at", "created_by", "updated_at", "assignee", "external_ref"),
)
# The keys of a record, in the order that an export writes them.
EXPORT_KEYS = (
    *("id", "title", *PROSE_KEYS, "status", "priority", "issue_type", "assignee"),
    *("created_at", "created_by", "updated_at", "closed_at", "close_reason", "defer_until"),
    *("external_ref", "labels", "dependencies", "comments"),
)
REQUIRED_KEYS = {
    "id",
    "title",
    "status",
    "priority",
    "issue_type",
    "created_at",
    "created_by",
    "updated_at",
}
# Every other value of a record is a string.
NON_STRING_TYPES = {"priority": int, "labels": list, "dependencies": dict, "comments": dict}
TIME_KEYS = ("created_at", "updated_at", "closed_at", "defer_until")
EMPTY_VALUES: tuple[object, ...] = (None, "", [], {})

# A peer id below this limit is the number of a generation.
GENERATION_LIMIT = 1 << 32
PEER_ID_BYTES = 8


def pick(source: Json, keys: tuple[str, ...]) -> Json:
    """Copies `keys` from `source` in the order given, leaving out absent and empty values."""
    return {key: source[key] for key in keys if source.get(key) not in EMPTY_VALUES}


def with_prefix(fields: Json, prefix: str) -> Json:
    """Returns the fields whose keys start with `prefix`, sorted, and with the prefix removed."""
    # The spec sorts by UTF-8 bytes. Python sorts by code points, which gives the same order.
    keys = sorted(key for key in fields if key.startswith(prefix))
    return {key.removeprefix(prefix): fields[key] for key in keys}


def parse_time(time: str) -> datetime:
    # RFC 3339 allows a lower-case `t` and `z`, but Python rejects the `z`.
    return datetime.fromisoformat(time.upper())


def peer_id(seed: bytes) -> int:
    """Makes a peer id whose top two bits are 01, so that it is never a generation's number."""
    number = int.from_bytes(seed[:PEER_ID_BYTES])
    return (number >> 2) | (1 << 62)


def first_values(record: Json) -> Json:
    """Returns all of a new strand's fields except its prose, in the order of writing."""
    state = pick(record, STATE_KEYS)
    values = pick(record | {"state": state}, PLAIN_KEYS)
    for label in sorted(record.get("labels", [])):
        values[f"label/{label}"] = True
    for key, edge in sorted(record.get("dependencies", {}).items()):
        values[f"edge/{key}"] = pick(edge, EDGE_KEYS)
    for key, comment in sorted(record.get("comments", {}).items()):
        values[f"comment/{key}"] = pick(comment, COMMENT_KEYS)
    return values


def first_content(record: Json, generation: int = 1) -> bytes:
    """Returns the update that creates a strand from a record.

    Nothing in it is random. Replicas that create the same record therefore make the same Loro
    changes, and these merge into one copy.
    """
    values = first_values(record)
    texts = [(key, prose + "\n") for key, prose in pick(record, PROSE_KEYS).items()]

    # The first change adds the generation's empty map.
    doc = LoroDoc()
    doc.peer_id = generation
    root = doc.get_map("strand")
    fields = cast(LoroMap, root.insert_container(str(generation), LoroMap()))
    doc.commit()

    # The second change fills the map, under a peer id that is derived from what it writes.
    operations = compact_json([generation, list(values.items()), texts])
    doc.peer_id = peer_id(derive("braid 1 first content peer", operations))
    for key, value in values.items():
        fields.insert(key, value)
    for key, text in texts:
        container = cast(LoroText, fields.insert_container(key, LoroText()))
        container.insert(0, text)
    doc.commit()
    return doc.export(ExportMode.Updates(VersionVector()))


def current_generation(doc: LoroDoc) -> int:
    """Returns the number of the newest generation, or 0 if the document has none."""
    peer_ids = doc.oplog_vv.to_spans().inner()
    generations = [peer for peer in peer_ids if peer < GENERATION_LIMIT]
    return max(generations, default=0)


def current_fields(doc: LoroDoc) -> Json:
    """Returns the current generation's map: empty if the strand is deleted or has not arrived."""
    generations = cast(dict[str, Json], doc.get_map("strand").get_deep_value())
    return generations.get(str(current_generation(doc)), {})


def claim_in_force(fields: Json) -> tuple[str | None, Json]:
    """Returns the token and the value of the claim in force, or `(None, {})` if there is none.

    Each claim, renewal and release is stored under a random token, and its `after` names the token
    that it replaced. Those that the relay granted are under `grant/`, and the rest under `claim/`.
    The search starts at the grant with the highest slot, and moves to each successor in turn.
    """
    grants = with_prefix(fields, "grant/")
    unvisited = with_prefix(fields, "claim/") | grants
    # Among rivals the earliest wins, and the token breaks a tie.
    rank = {token: (parse_time(claim["at"]), token) for token, claim in unvisited.items()}

    def winner(rivals: list[str]) -> str | None:
        return min(rivals, key=lambda token: rank[token], default=None)

    last_slot = highest_slot(fields)
    last_grants = [token for token, grant in grants.items() if grant["slot"] == last_slot]
    current_token = winner(last_grants)
    current_claim = unvisited.pop(current_token) if current_token else {}
    while True:
        successors = [
            token for token, claim in unvisited.items() if claim.get("after") == current_token
        ]
        next_token = winner(successors)
        if not next_token:
            return current_token, current_claim
        current_token = next_token
        current_claim = unvisited.pop(next_token)


def highest_slot(fields: Json) -> int:
    """Returns the slot of the last claim that the relay granted, or 0 if it granted none."""
    grants = with_prefix(fields, "grant/").values()
    return max((int(grant["slot"]) for grant in grants), default=0)


def read_record(doc: LoroDoc) -> Json | None:
    """Returns the strand's record, or None if the strand is deleted or has not arrived."""
    fields = current_fields(doc)
    if not fields:
        return None
    record = pick(fields, PLAIN_KEYS) | pick(fields["state"], STATE_KEYS)
    for key, text in pick(fields, PROSE_KEYS).items():
        record[key] = text.removesuffix("\n")
    record["labels"] = list(with_prefix(fields, "label/"))
    edges = with_prefix(fields, "edge/")
    record["dependencies"] = {key: pick(edge, EDGE_KEYS) for key, edge in edges.items()}
    comments = with_prefix(fields, "comment/")
    record["comments"] = {key: pick(comment, COMMENT_KEYS) for key, comment in comments.items()}

    # A claim with a holder overrides the stored state and assignee, unless the strand is closed.
    _, claim = claim_in_force(fields)
    holder = claim.get("holder")
    if holder and record["status"] != "closed":
        for key in STATE_KEYS:
            record.pop(key, None)
        record["status"] = "in_progress"
        record["assignee"] = holder
    return pick(record, EXPORT_KEYS)


def apply_update(doc: LoroDoc, strand_id: str, update: bytes) -> None:
    """Imports an update, and checks the record that results.

    After a ValueError the document may hold the bad update, so the caller must rebuild it.
    """
    try:
        # If an update arrives before one that it depends on, Loro keeps it until that one comes.
        doc.import_(update)
        record = read_record(doc)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Loro's errors do not derive from `Exception`.
        raise ValueError(f"an update cannot be read: {error!r}") from error
    if record is not None:
        check_record(record, strand_id)


def check_record(record: Json, strand_id: str) -> None:
    """Raises ValueError unless `record` is a well-formed record of this strand."""
    has_right_types = all(
        type(value) is NON_STRING_TYPES.get(key, str) for key, value in record.items()
    )
    has_required_keys = REQUIRED_KEYS.issubset(record)
    if not (has_right_types and has_required_keys and record["id"] == strand_id):
        raise ValueError("an update leaves a record that cannot be read")
    for time in pick(record, TIME_KEYS).values():
        parse_time(time)  # This raises ValueError if the time is malformed.


def edit(doc: LoroDoc, changes: Json, author: str, now: str) -> bytes:
    """Returns an update that sets the fields in `changes`, and leaves `doc` as it is.

    A value of None clears its field.
    """
    draft = doc.fork()
    draft.peer_id = peer_id(secrets.token_bytes(PEER_ID_BYTES))
    generation = draft.get_map("strand").get(str(current_generation(doc)))
    assert ValueOrContainer.is_container(generation)
    assert isinstance(generation.container, LoroMap)
    fields = generation.container

    for key, value in changes.items():
        if key in PROSE_KEYS:
            continue
        if value is None:
            fields.delete(key)
        else:
            fields.insert(key, value)
    fields.insert("updated_at", now)

    # Prose is changed by whole lines, so that concurrent edits do not merge into broken words.
    for key in PROSE_KEYS:
        if key in changes:
            prose = changes[key]
            text = prose + "\n" if prose else ""
            text_container(fields, key).update_by_line(text)

    message = compact_json({"at": now, "by": author}).decode()
    draft.commit_with(commit_msg=message)
    return draft.export(ExportMode.Updates(doc.oplog_vv))


def text_container(fields: LoroMap, key: str) -> LoroText:
    """Returns the text at `key`, and creates it if there is none."""
    existing = fields.get(key)
    if ValueOrContainer.is_container(existing) and isinstance(existing.container, LoroText):
        return existing.container
    # If two replicas create a mergeable text at once, the words of both survive.
    return fields.ensure_mergeable_text(key)
