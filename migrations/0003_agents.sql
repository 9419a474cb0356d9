-- Nothing here reads or rewrites a table, so it is quick, and works on a damaged journal.

-- Each file is stored with the agent that wrote it and the kind of its session. Its parent is its
-- `family`. Rows of earlier formats are all Claude Code's. Their `kind` stays null, which means
-- that the session's id tells its kind and parent. See journal/store/session_refs.py.
ALTER TABLE archive_files ADD COLUMN agent TEXT NOT NULL DEFAULT 'claude-code';
ALTER TABLE archive_files ADD COLUMN kind TEXT;

-- Sightings say the same. An excluded file has no other row, and a repair compares the two.
ALTER TABLE sightings ADD COLUMN agent TEXT NOT NULL DEFAULT 'claude-code';
ALTER TABLE sightings ADD COLUMN kind TEXT;
ALTER TABLE sightings ADD COLUMN parent_id TEXT;

ALTER TABLE sessions ADD COLUMN agent TEXT NOT NULL DEFAULT 'claude-code';
