-- Read by both SQLite and PostgreSQL.
CREATE TABLE braid_relay (format BIGINT NOT NULL, id BYTEA NOT NULL);

CREATE TABLE braid_logs (
    address       BYTEA PRIMARY KEY,
    head          BIGINT NOT NULL,
    chain         BYTEA  NOT NULL,
    written       BIGINT NOT NULL, -- the size of every entry ever appended
    trimmed       BIGINT NOT NULL, -- the last entry dropped,
    trimmed_chain BYTEA  NOT NULL, -- its chain,
    freed         BIGINT NOT NULL, -- and the size of all up to it
    closed_at     BIGINT NOT NULL, -- the entry that closed the log, or 0
    sealed        BIGINT NOT NULL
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
