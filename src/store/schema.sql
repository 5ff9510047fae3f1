-- The truth. `revision` counts the transactions that changed a strand.
CREATE TABLE skein (
    header   TEXT    NOT NULL,
    revision INTEGER NOT NULL
) STRICT;

-- One Loro document for each strand, deleted ones too. `pending` holds updates
-- that wait for an earlier one, which Loro leaves out of `history`.
CREATE TABLE documents (
    n       INTEGER PRIMARY KEY,
    id      TEXT NOT NULL UNIQUE,
    history BLOB NOT NULL,
    pending BLOB
) STRICT;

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
