-- The node's keys, people, servers, capabilities and received offers, each as JSON.
CREATE TABLE records (kind TEXT, key TEXT, json TEXT NOT NULL, PRIMARY KEY (kind, key)) STRICT;

-- Requests are kept for ever, as the audit log and so that no id is accepted twice. Times are in microseconds.
CREATE TABLE requests (
    n       INTEGER PRIMARY KEY,
    id      TEXT    NOT NULL UNIQUE,
    counter TEXT,              -- whose calls to which capability it counts among, if it was received
    is_open INTEGER NOT NULL,
    changed INTEGER NOT NULL,
    ran_at  INTEGER,
    json    TEXT    NOT NULL
) STRICT;
CREATE INDEX open_requests ON requests (counter, n) WHERE is_open;
CREATE INDEX calls ON requests (counter, ran_at) WHERE ran_at IS NOT NULL;
CREATE INDEX by_change ON requests (changed);

-- The arguments and results of the last week.
CREATE TABLE payloads (id TEXT, kind TEXT, at INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (id, kind)) STRICT;
CREATE INDEX by_age ON payloads (at);

-- Messages that no relay has acknowledged. A later one for the same peer and topic replaces an earlier.
CREATE TABLE outbox (
    n      INTEGER PRIMARY KEY AUTOINCREMENT,
    peer   TEXT NOT NULL,
    topic  TEXT NOT NULL,
    relay  TEXT NOT NULL,
    letter BLOB NOT NULL,
    UNIQUE (peer, topic)
) STRICT;
CREATE INDEX by_relay ON outbox (relay, n);

-- The parts of incoming messages that are not yet complete.
CREATE TABLE inbox (
    peer  TEXT,
    batch BLOB,
    part  INTEGER,
    last  INTEGER NOT NULL,
    bytes BLOB    NOT NULL,
    PRIMARY KEY (peer, batch, part)
) STRICT;
