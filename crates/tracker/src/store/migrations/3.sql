-- Format 3 adds this table, and those of `3-log.sql` and `3-words.sql`. All are derived from the documents.

-- One row: the store's revision when those tables were last brought up to date. An earlier release changes the store
-- and leaves them as they were, so they count only while this is the revision in `skein`.
CREATE TABLE indexed (revision INTEGER NOT NULL) STRICT;
INSERT INTO indexed VALUES (-1);
