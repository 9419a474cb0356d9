-- Nothing here reads or rewrites a table, so it is quick, and works on a damaged journal.

-- Views for browsing. The last column of each is the key of its search index, if it has one.

CREATE VIEW browse_sessions AS
SELECT title AS session, subtitle, name AS project, started_at, git_branch AS branch,
    user_messages AS prompts, tool_call_count AS calls, files_changed AS files,
    (active_ms + 30000) / 60000 AS minutes, is_trivial, sessions.id AS session_id, number
FROM sessions JOIN projects ON projects.id = project_id
WHERE sessions.id = root_id;

-- These two name the project and the session in subqueries, which SQLite leaves out wherever they
-- are not used. A count by kind or by tool then reads one index and nothing else.
CREATE VIEW browse_messages AS
SELECT timestamp,
    (SELECT name FROM sessions JOIN projects ON projects.id = project_id
        WHERE number = messages.id / 100000000) AS project,
    (SELECT title FROM sessions WHERE number = messages.id / 100000000) AS session,
    kind, text, session_id, anchor, id
FROM messages
WHERE id NOT IN (SELECT id FROM messages WHERE is_copy);

CREATE VIEW browse_tool_calls AS
SELECT timestamp,
    (SELECT projects.name FROM sessions JOIN projects ON projects.id = project_id
        WHERE number = tool_calls.id / 100000000) AS project,
    (SELECT title FROM sessions WHERE number = tool_calls.id / 100000000) AS session,
    name AS tool, ltrim(input_text, char(10)) AS input, output, is_error, session_id,
    tool_use_id, id
FROM tool_calls
WHERE NOT is_copy;

CREATE VIEW browse_files AS
SELECT timestamp, name AS project, title AS session, action,
    coalesce(canonical_path, files.path) AS path, lines_added, lines_removed, session_id,
    (SELECT tool_use_id FROM tool_calls WHERE tool_calls.id = files.id) AS tool_use_id, files.id
FROM files JOIN sessions ON number = files.id / 100000000 JOIN projects ON projects.id = project_id
WHERE files.id NOT IN (SELECT id FROM tool_calls INDEXED BY tool_calls_copies WHERE is_copy);

CREATE VIEW browse_commits AS
SELECT commits.timestamp, projects.name AS project, title AS session, sha, subject, branch,
    commits.session_id, tool_use_id
FROM commits JOIN sessions ON sessions.id = commits.session_id
JOIN projects ON projects.id = project_id
LEFT JOIN tool_calls ON tool_calls.id = number * 100000000 + commits.position
WHERE NOT coalesce(is_copy, 0);
