-- What queries read in place of the tables of format 2, in a store that lacks them.

CREATE TEMP VIEW agent_claims AS SELECT 0 AS n, id, author, '' AS agent, token, lost_to, lost_at FROM own_claims;
CREATE TEMP TABLE hold_agents (id TEXT, revision INTEGER, agent TEXT);
