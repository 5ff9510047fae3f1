-- A store that lacks format 3 looks like one whose tables of that format are out of date. The few queries that need
-- those tables make their own.

CREATE TEMP VIEW indexed AS SELECT -1 AS revision;
