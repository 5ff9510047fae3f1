-- The tables of format 1. `migrations/` has what later formats add.

-- One row, with the state that this replica does not share with others.
--
-- `fetched` is true if the skein was made here, or once its log has been read to the end.
CREATE TABLE skein (
    revision   INTEGER NOT NULL, -- counts the transactions that changed what readers see
    fetched    INTEGER NOT NULL,
    place      TEXT    NOT NULL, -- JSON: which log it follows, and how far it has read
    part_bytes INTEGER,          -- null until it meets a relay
    seal       BLOB              -- the entry that ended the skein
) STRICT;

-- Values that belong to the whole skein, such as its header. Every replica has them.
CREATE TABLE facts (key TEXT PRIMARY KEY, value BLOB NOT NULL) STRICT, WITHOUT ROWID;

-- One Loro document for each strand, deleted ones too. The index is derived from these.
-- `history` is a Loro snapshot, or one update.
-- `pending` holds updates that wait for an earlier one, which Loro leaves out of `history`.
CREATE TABLE documents (
    n        INTEGER PRIMARY KEY,
    id       TEXT    NOT NULL UNIQUE,
    revision INTEGER NOT NULL,
    pending  BLOB,
    history  BLOB    NOT NULL
) STRICT;
CREATE INDEX by_revision ON documents (revision);
CREATE INDEX waiting ON documents (n) WHERE pending IS NOT NULL;

-- The parts of this replica's batches. Each stays until it has been read back from the log. `id` is the id of the
-- part's entry, `part` is its number in its batch, and `last` says whether it ends the batch.
CREATE TABLE outbox (
    n        INTEGER PRIMARY KEY AUTOINCREMENT,
    revision INTEGER NOT NULL,
    id       BLOB    NOT NULL UNIQUE,
    batch    BLOB    NOT NULL,
    part     INTEGER NOT NULL,
    last     INTEGER NOT NULL,
    bytes    BLOB    NOT NULL
) STRICT;

-- The parts of other replicas' batches. Each stays until its batch is whole.
CREATE TABLE inbox (
    batch BLOB,
    part  INTEGER,
    last  INTEGER NOT NULL,
    bytes BLOB    NOT NULL,
    PRIMARY KEY (batch, part)
) STRICT;
CREATE INDEX last_parts ON inbox (batch, part) WHERE last;

-- The latest claim that each author made on each strand from this replica. `token` identifies the claim in the strand's
-- document. If the claim is lost, `lost_to` says to whom, and `lost_at` when, in seconds since 1970.
CREATE TABLE own_claims (
    id      TEXT,
    author  TEXT,
    token   TEXT NOT NULL,
    lost_to TEXT,
    lost_at INTEGER,
    PRIMARY KEY (id, author)
) STRICT, WITHOUT ROWID;
CREATE INDEX losses ON own_claims (lost_at) WHERE lost_at IS NOT NULL;
