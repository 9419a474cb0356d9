-- Each file is stored with the agent that wrote it and the kind of its session. Its parent is its
-- `family`. Earlier formats held only Claude Code's sessions, and told these from their ids.
ALTER TABLE archive_files ADD COLUMN agent TEXT NOT NULL DEFAULT 'claude-code';
ALTER TABLE archive_files ADD COLUMN kind TEXT NOT NULL DEFAULT 'main';

UPDATE archive_files SET kind = iif(session_id GLOB 'agent-acompact-*', 'recap', 'subagent')
WHERE session_id GLOB 'agent-*';

-- Sightings say the same. An excluded file has no other row, and a repair compares the two.
ALTER TABLE sightings ADD COLUMN agent TEXT NOT NULL DEFAULT 'claude-code';
ALTER TABLE sightings ADD COLUMN kind TEXT NOT NULL DEFAULT 'main';
ALTER TABLE sightings ADD COLUMN parent_id TEXT;

UPDATE sightings SET
    kind = iif(session_id GLOB 'agent-acompact-*', 'recap', 'subagent'),
    parent_id = iif(session_id GLOB '*@?*', substr(session_id, instr(session_id, '@') + 1), NULL)
WHERE session_id GLOB 'agent-*';

ALTER TABLE sessions ADD COLUMN agent TEXT NOT NULL DEFAULT 'claude-code';

-- Tools such as sqlite-utils join a table to its search index by rowid, and the rowid of
-- sessions_fts is sessions.number. Going through negative ids avoids a clash on the way.
UPDATE sessions SET rowid = -number WHERE rowid <> number;
UPDATE sessions SET rowid = number WHERE rowid <> number;
