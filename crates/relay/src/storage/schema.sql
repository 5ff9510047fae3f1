-- Both SQLite and PostgreSQL read this file.

-- One row: the version of these tables, and the id that the relay gives in its greeting.
CREATE TABLE braid_relay (format BIGINT NOT NULL, id BYTEA NOT NULL);

-- One row for each log. A chain is a running hash of a log's entries, up to and including one of them. Sizes count each
-- entry's body and a fixed overhead.
CREATE TABLE braid_logs (
    address       BYTEA PRIMARY KEY,
    head          BIGINT NOT NULL, -- the number of the last entry, or 0
    chain         BYTEA  NOT NULL, -- the chain after that entry
    written       BIGINT NOT NULL, -- the size of every entry ever appended
    trimmed       BIGINT NOT NULL, -- the number of the last entry that was dropped, or 0
    trimmed_chain BYTEA  NOT NULL, -- the chain after that entry
    freed         BIGINT NOT NULL, -- the size of every entry that was dropped
    closed_at     BIGINT NOT NULL, -- the number of the entry that closed the log, or 0
    sealed        BIGINT NOT NULL  -- 1 if the log is closed for good
);

CREATE TABLE braid_entries (
    address BYTEA  NOT NULL,
    seq     BIGINT NOT NULL,
    id      BYTEA  NOT NULL,
    chain   BYTEA  NOT NULL,
    start   BIGINT NOT NULL, -- the log's `written` before this entry
    body    BYTEA  NOT NULL,
    PRIMARY KEY (address, seq),
    UNIQUE (address, id)
);
