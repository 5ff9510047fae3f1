-- Format 2 tells agents apart. A release of format 1 may go on writing to the store, and knows none of these tables.

-- As `own_claims`, but with the latest claim of each agent, where that has only the latest of each author. `agent` is
-- empty for a claim that names none. A later claim has a higher `n`.
CREATE TABLE agent_claims (
    n       INTEGER PRIMARY KEY,
    id      TEXT NOT NULL,
    author  TEXT NOT NULL,
    agent   TEXT NOT NULL,
    token   TEXT NOT NULL,
    lost_to TEXT,
    lost_at INTEGER,
    UNIQUE (id, author, agent)
) STRICT;
CREATE INDEX agent_losses ON agent_claims (lost_at) WHERE lost_at IS NOT NULL;

INSERT INTO agent_claims (id, author, agent, token, lost_to, lost_at)
SELECT id, author, '', token, lost_to, lost_at FROM own_claims;

-- Every release writes `own_claims`. These triggers pass on the claims that one of format 1 makes, and the losses that
-- it is the first to see.
CREATE TRIGGER copy_own_claim AFTER INSERT ON own_claims BEGIN
    INSERT OR REPLACE INTO agent_claims (id, author, agent, token) VALUES (NEW.id, NEW.author, '', NEW.token);
END;
CREATE TRIGGER copy_loss AFTER UPDATE ON own_claims BEGIN
    UPDATE agent_claims SET lost_to = NEW.lost_to, lost_at = NEW.lost_at WHERE id = NEW.id AND token = NEW.token;
END;

-- The agent of each lease in `holds`, which saves loading the strand's document. A release of format 1 changes a
-- document and leaves its row here as it was, so a row counts only while `revision` is the document's.
CREATE TABLE hold_agents (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, agent TEXT) STRICT, WITHOUT ROWID;
