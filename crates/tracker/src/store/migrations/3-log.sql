-- What `braid log` reads. A query can make a temporary copy of this table by putting `temp` in place of the schema.

-- Each entry of each strand, deleted ones too. `at` is in microseconds since 1970. The key holds enough to tell entries
-- apart, so adding one again changes nothing.
CREATE TABLE main.log (
    at      INTEGER,
    id      TEXT,
    step    INTEGER,
    author  TEXT,
    summary TEXT,
    agent   TEXT,
    version TEXT, -- empty if the entry is not of an edit
    PRIMARY KEY (at, id, step, version, author, summary)
) STRICT, WITHOUT ROWID;
