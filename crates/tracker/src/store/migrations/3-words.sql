-- What `braid find` and the filters by time read. A query can make temporary copies of these tables by putting `temp`
-- in place of the schema.

-- Each live strand's terms, under the number of its document. The table keeps only its index, and no copy of the text.
-- The terms come with spaces between them, and the `ascii` tokenizer splits them there and nowhere else.
CREATE VIRTUAL TABLE main.words USING fts5(title, body, title_keys, content='', contentless_delete=1, tokenize='ascii');
-- With more memory for the terms that are yet to be written, an import has fewer pieces of the index to merge.
INSERT INTO main.words (words, rank) VALUES ('hashsize', 67108864);

-- When each live strand was last updated, in microseconds since 1970, and a hash of the text that is in `words`.
CREATE TABLE main.updates (n INTEGER PRIMARY KEY, updated_at INTEGER NOT NULL, text_hash INTEGER NOT NULL) STRICT;
CREATE INDEX main.by_update ON updates (updated_at);
