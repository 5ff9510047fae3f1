"""A strand's Loro document, as spec/document.md gives it. No I/O."""

import secrets
from datetime import datetime
from typing import cast

from loro import ExportMode, LoroDoc, LoroMap, LoroText, ValueOrContainer, VersionVector

from wire import Json, compact, derive

PROSE = ("description", "design", "acceptance_criteria", "notes")
STATE = ("status", "closed_at", "close_reason", "defer_until")
EDGE = ("depends_on_id", "type", "created_at", "created_by")
COMMENT = ("id", "author", "created_at", "text")
FIRST_KEYS = (
    *("id", "title", "state", "priority", "issue_type"),
    *("created_at", "created_by", "updated_at", "assignee", "external_ref"),
)
EXPORT_KEYS = (
    *("id", "title", *PROSE, "status", "priority", "issue_type", "assignee"),
    *("created_at", "created_by", "updated_at", "closed_at", "close_reason", "defer_until"),
    *("external_ref", "labels", "dependencies", "comments"),
)
REQUIRED = {
    "id",
    "title",
    "status",
    "priority",
    "issue_type",
    "created_at",
    "created_by",
    "updated_at",
}
NOT_TEXT = {"priority": int, "labels": list, "dependencies": dict, "comments": dict}
TIMES = ("created_at", "updated_at", "closed_at", "defer_until")


def pick(source: Json, keys: tuple[str, ...]) -> Json:
    """Those keys in that order, less the absent and the empty."""
    return {key: source[key] for key in keys if source.get(key) not in (None, "", [], {})}


def under(stored: Json, prefix: str) -> Json:
    """The keys with a prefix, less the prefix. Code points sort as their UTF-8 does."""
    return {k.removeprefix(prefix): stored[k] for k in sorted(stored) if k.startswith(prefix)}


def instant(time: str) -> datetime:
    return datetime.fromisoformat(time.upper())


def peer_id(seed: bytes) -> int:
    return int.from_bytes(seed[:8]) >> 2 | 1 << 62


def first_content(record: Json, generation: int = 1) -> bytes:
    """The update that gives birth to a record, which is in the form of an export's line."""
    values = pick(record | {"state": pick(record, STATE)}, FIRST_KEYS)
    for label in sorted(record.get("labels", [])):
        values[f"label/{label}"] = True
    for key, edge in sorted(record.get("dependencies", {}).items()):
        values[f"edge/{key}"] = pick(edge, EDGE)
    for key, comment in sorted(record.get("comments", {}).items()):
        values[f"comment/{key}"] = pick(comment, COMMENT)
    texts = [(key, prose + "\n") for key, prose in pick(record, PROSE).items()]

    doc = LoroDoc()
    doc.peer_id = generation
    fields = cast(LoroMap, doc.get_map("strand").insert_container(str(generation), LoroMap()))
    doc.commit()
    operations = compact([generation, list(values.items()), texts])
    doc.peer_id = peer_id(derive("braid 1 first content peer", operations))
    for key, value in values.items():
        fields.insert(key, value)
    for key, text in texts:
        cast(LoroText, fields.insert_container(key, LoroText())).insert(0, text)
    doc.commit()
    return doc.export(ExportMode.Updates(VersionVector()))


def generation(doc: LoroDoc) -> int:
    return max((peer for peer in doc.oplog_vv.to_spans().inner() if peer < 1 << 32), default=0)


def stored(doc: LoroDoc) -> Json:
    """The current generation's flat map. It is empty if the strand is deleted or yet to come."""
    generations = cast(dict[str, Json], doc.get_map("strand").get_deep_value())
    return generations.get(str(generation(doc)), {})


def claim_in_force(fields: Json) -> tuple[str | None, Json]:
    """Its token and its record, or None and nothing."""
    granted = under(fields, "grant/")
    claims = under(fields, "claim/") | granted
    rank = {t: (instant(claim["at"]), t) for t, claim in claims.items()}

    def first(rivals: list[str]) -> str | None:
        return min(rivals, key=rank.__getitem__, default=None)

    token = first([t for t in granted if granted[t]["slot"] == highest_slot(fields)])
    current = claims.pop(token) if token else {}
    while later := first([t for t in claims if claims[t].get("after") == token]):
        token, current = later, claims.pop(later)
    return token, current


def highest_slot(fields: Json) -> int:
    return max((int(grant["slot"]) for grant in under(fields, "grant/").values()), default=0)


def read(doc: LoroDoc) -> Json | None:
    """The record as an export has it, or None if there is no such strand."""
    fields = stored(doc)
    if not fields:
        return None
    record = pick(fields, FIRST_KEYS) | pick(fields["state"], STATE)
    record |= {key: text.removesuffix("\n") for key, text in pick(fields, PROSE).items()}
    record["labels"] = list(under(fields, "label/"))
    record["dependencies"] = {k: pick(v, EDGE) for k, v in under(fields, "edge/").items()}
    record["comments"] = {k: pick(v, COMMENT) for k, v in under(fields, "comment/").items()}
    holder = claim_in_force(fields)[1].get("holder")
    if holder and record["status"] != "closed":
        record |= dict.fromkeys(STATE) | {"status": "in_progress", "assignee": holder}
    return pick(record, EXPORT_KEYS)


def take(doc: LoroDoc, strand_id: str, update: bytes) -> None:
    """Imports an update. After a ValueError the document may be spoilt, and must be rebuilt."""
    try:
        # Loro holds back an update that comes before one that it depends on.
        doc.import_(update)
        record = read(doc)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Loro's errors are not Exceptions.
        raise ValueError(f"an update cannot be read: {error!r}") from error
    if record is None:
        return
    typed = all(type(value) is NOT_TEXT.get(key, str) for key, value in record.items())
    if not (typed and record.keys() >= REQUIRED and record["id"] == strand_id):
        raise ValueError("an update leaves a record that cannot be read")
    for time in pick(record, TIMES).values():
        instant(time)


def edit(doc: LoroDoc, changes: Json, author: str, now: str) -> bytes:
    """The update that sets keys of the flat map, or with None clears them. `doc` is unchanged."""
    draft = doc.fork()
    draft.peer_id = peer_id(secrets.token_bytes(8))
    found = draft.get_map("strand").get(str(generation(doc)))
    assert ValueOrContainer.is_container(found) and isinstance(found.container, LoroMap)
    fields = found.container
    for key, value in changes.items():
        if key not in PROSE and value is None:
            fields.delete(key)
        elif key not in PROSE:
            fields.insert(key, value)
    fields.insert("updated_at", now)
    for key in (key for key in PROSE if key in changes):
        text_at(fields, key).update_by_line(changes[key] + "\n" if changes[key] else "")
    draft.commit_with(commit_msg=compact({"at": now, "by": author}).decode())
    return draft.export(ExportMode.Updates(doc.oplog_vv))


def text_at(fields: LoroMap, key: str) -> LoroText:
    found = fields.get(key)
    if ValueOrContainer.is_container(found) and isinstance(found.container, LoroText):
        return found.container
    return fields.ensure_mergeable_text(key)
