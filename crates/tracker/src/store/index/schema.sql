-- The index. All of it is derived from the documents, and it has only the strands that are not deleted.
-- Each kind of scan has its own table, so that it does not read bytes that only another needs.

-- What listings filter and sort by. In every table, `n` is the number of the strand's row in `documents`.
CREATE TABLE strands (
    n          INTEGER PRIMARY KEY,
    id         TEXT    NOT NULL UNIQUE,
    rank       BLOB    NOT NULL, -- sorts as listings do
    status     TEXT    NOT NULL,
    priority   INTEGER NOT NULL,
    issue_type TEXT    NOT NULL,
    assignee   TEXT    NOT NULL,
    awake_at   INTEGER,          -- microseconds since 1970; null if it never wakes
    blockers   INTEGER NOT NULL, -- distinct targets that block it now
    changed_at INTEGER NOT NULL  -- when it was closed, or else last updated
) STRICT;
CREATE INDEX by_rank ON strands (rank, status);
CREATE INDEX unblocked ON strands (rank, awake_at, blockers) WHERE awake_at IS NOT NULL AND blockers = 0;
CREATE INDEX blocked ON strands (rank, awake_at, blockers) WHERE awake_at IS NOT NULL AND blockers > 0;
CREATE INDEX deferrals ON strands (awake_at) WHERE status = 'deferred';
CREATE INDEX by_status ON strands (status, rank, blockers, assignee) WHERE status <> 'closed';
CREATE INDEX closings ON strands (changed_at) WHERE status = 'closed';

-- How many strands of each status have blockers, and how many have none, so that counting needs no scan.
CREATE TABLE totals (status TEXT, is_blocked INTEGER, count INTEGER NOT NULL, PRIMARY KEY (status, is_blocked)) STRICT, WITHOUT ROWID;

-- The lease in force on each strand that has one and is not closed. `until` is in microseconds since 1970, `granted`
-- says whether the relay granted the claim, and `json` is the lease without its agent.
CREATE TABLE holds (id TEXT PRIMARY KEY, until INTEGER, granted INTEGER NOT NULL, json TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX lapses ON holds (until);

-- Each strand's line of an export.
CREATE TABLE records (n INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;

-- Each strand's searchable text, case-folded.
CREATE TABLE haystacks (n INTEGER PRIMARY KEY, folded BLOB NOT NULL) STRICT;

CREATE TABLE labels (n INTEGER, label TEXT, PRIMARY KEY (n, label)) STRICT, WITHOUT ROWID;

-- The source depends on the target, which may not exist. `blocks` says whether the type is a blocking one.
CREATE TABLE edges (
    source TEXT,
    target TEXT,
    type   TEXT,
    blocks INTEGER NOT NULL,
    PRIMARY KEY (source, target, type)
) STRICT, WITHOUT ROWID;
CREATE INDEX by_target ON edges (target, blocks);
