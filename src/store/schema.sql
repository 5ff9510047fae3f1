-- One row: what is true of this replica alone.
CREATE TABLE skein (
    revision   INTEGER NOT NULL, -- counts the transactions that changed what readers see
    fetched    INTEGER NOT NULL,
    place      TEXT    NOT NULL, -- JSON: which log it follows, and how far it has read
    part_bytes INTEGER,          -- null until it meets a relay
    seal       BLOB              -- the entry that ended the skein
) STRICT;

-- The truth: facts of the whole skein, and one Loro document for each strand, deleted ones
-- too. `pending` holds updates that wait for an earlier one, which Loro leaves out of `history`.
CREATE TABLE facts (key TEXT PRIMARY KEY, value BLOB NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE documents (
    n        INTEGER PRIMARY KEY,
    id       TEXT    NOT NULL UNIQUE,
    revision INTEGER NOT NULL,
    pending  BLOB,
    history  BLOB    NOT NULL
) STRICT;
CREATE INDEX by_revision ON documents (revision);
CREATE INDEX waiting ON documents (n) WHERE pending IS NOT NULL;

-- Parts of batches: ours until they are read back from the log, and others' until the batch is whole.
CREATE TABLE outbox (
    n        INTEGER PRIMARY KEY AUTOINCREMENT,
    revision INTEGER NOT NULL,
    id       BLOB    NOT NULL UNIQUE,
    batch    BLOB    NOT NULL,
    part     INTEGER NOT NULL,
    last     INTEGER NOT NULL,
    bytes    BLOB    NOT NULL
) STRICT;

CREATE TABLE inbox (
    batch BLOB,
    part  INTEGER,
    last  INTEGER NOT NULL,
    bytes BLOB    NOT NULL,
    PRIMARY KEY (batch, part)
) STRICT;
CREATE INDEX last_parts ON inbox (batch, part) WHERE last;

-- The index: all that follows derives from the documents, and holds live strands
-- only. Each kind of scan has its own table, so that it reads no bytes of another's.
CREATE TABLE strands (
    n          INTEGER PRIMARY KEY,
    id         TEXT    NOT NULL UNIQUE,
    rank       BLOB    NOT NULL, -- sorts as listings do
    status     TEXT    NOT NULL,
    priority   INTEGER NOT NULL,
    issue_type TEXT    NOT NULL,
    assignee   TEXT    NOT NULL,
    awake_at   INTEGER,          -- microseconds since 1970; null if it never wakes
    blockers   INTEGER NOT NULL  -- distinct targets that block it now
) STRICT;
CREATE INDEX by_rank ON strands (rank, status);
CREATE INDEX unblocked ON strands (rank, awake_at, blockers) WHERE awake_at IS NOT NULL AND blockers = 0;
CREATE INDEX blocked ON strands (rank, awake_at, blockers) WHERE awake_at IS NOT NULL AND blockers > 0;
CREATE INDEX deferrals ON strands (awake_at) WHERE status = 'deferred';

CREATE TABLE records (n INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;
CREATE TABLE haystacks (n INTEGER PRIMARY KEY, folded BLOB NOT NULL) STRICT;
CREATE TABLE labels (n INTEGER, label TEXT, PRIMARY KEY (n, label)) STRICT, WITHOUT ROWID;

CREATE TABLE edges (
    source TEXT,
    target TEXT,
    type   TEXT,
    blocks INTEGER NOT NULL,
    PRIMARY KEY (source, target, type)
) STRICT, WITHOUT ROWID;
CREATE INDEX by_target ON edges (target, blocks);
