-- Nothing here reads or rewrites a table, so it is quick, and works on a damaged journal.

-- What the agent did not record, as words with spaces between them. Null if nothing is missing.
ALTER TABLE sessions ADD COLUMN unrecorded TEXT;

-- Every file of a call that changes several. `files` has the first of them.
CREATE TABLE patch_files (
    id INTEGER NOT NULL REFERENCES tool_calls (id),
    part INTEGER NOT NULL,      -- its place in the patch, from 0
    session_id TEXT NOT NULL REFERENCES sessions (id),
    action TEXT NOT NULL,
    lines_added INTEGER NOT NULL,
    lines_removed INTEGER NOT NULL,
    path TEXT NOT NULL,
    canonical_path TEXT,
    is_scratch INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (id, part)
);

-- A join, since SQLite can merge that into the query around it, and often cannot merge a union.
CREATE VIEW touched_files AS
SELECT files.id, coalesce(part, 0) AS part, files.session_id, timestamp,
    coalesce(patch.action, files.action) AS action,
    coalesce(patch.lines_added, files.lines_added) AS lines_added,
    coalesce(patch.lines_removed, files.lines_removed) AS lines_removed,
    coalesce(patch.path, files.path) AS path,
    coalesce(patch.canonical_path, files.canonical_path) AS canonical_path,
    coalesce(patch.is_scratch, files.is_scratch) AS is_scratch
FROM files LEFT JOIN patch_files AS patch ON patch.id = files.id;

-- Some agents give only a sum for many requests.
DROP VIEW requests;
CREATE VIEW requests AS
SELECT message_id, session_id, position, timestamp,
    iif(stop_reason IS 'sum', 'sum', 'reply') AS kind, model, speed, inference_geo,
    input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens,
    web_searches
FROM usage
UNION ALL
SELECT message_id, session_id, position, timestamp, json_extract(value, '$.kind'),
    json_extract(value, '$.model'), json_extract(value, '$.speed'), inference_geo,
    json_extract(value, '$.input_tokens'), json_extract(value, '$.output_tokens'),
    json_extract(value, '$.cache_read_tokens'), json_extract(value, '$.cache_write_tokens'),
    json_extract(value, '$.cache_write_1h_tokens'), 0
FROM usage, json_each(extra_requests) WHERE extra_requests IS NOT NULL;

DROP VIEW browse_sessions;
CREATE VIEW browse_sessions AS
SELECT title AS session, subtitle, name AS project, started_at, git_branch AS branch,
    user_messages AS prompts, tool_call_count AS calls, files_changed AS files,
    (active_ms + 30000) / 60000 AS minutes, is_trivial, sessions.id AS session_id, number, agent
FROM sessions JOIN projects ON projects.id = project_id
WHERE sessions.id = root_id;

DROP VIEW browse_files;
CREATE VIEW browse_files AS
SELECT timestamp, name AS project, title AS session, action,
    coalesce(canonical_path, files.path) AS path, lines_added, lines_removed, session_id,
    (SELECT tool_use_id FROM tool_calls WHERE tool_calls.id = files.id) AS tool_use_id, files.id
FROM touched_files AS files JOIN sessions ON number = files.id / 100000000
JOIN projects ON projects.id = project_id
WHERE files.id NOT IN (SELECT id FROM tool_calls INDEXED BY tool_calls_copies WHERE is_copy);
