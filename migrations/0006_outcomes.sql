-- Nothing here reads or rewrites a table, so it is quick, and works on a damaged journal.

ALTER TABLE sessions ADD COLUMN subtitle TEXT;

-- 1 for the agent's own plans and notes, and for temporary files outside the project.
ALTER TABLE files ADD COLUMN is_scratch INTEGER NOT NULL DEFAULT 0;

ALTER TABLE commits ADD COLUMN branch TEXT;

-- `title` is known where the session opened it. `position` is where it first turned up.
ALTER TABLE pull_requests ADD COLUMN title TEXT;
ALTER TABLE pull_requests ADD COLUMN branch TEXT;
ALTER TABLE pull_requests ADD COLUMN position INTEGER NOT NULL DEFAULT 0;

-- The branch that was checked out from one entry on.
CREATE TABLE branch_changes (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    position INTEGER NOT NULL,
    branch TEXT NOT NULL,
    PRIMARY KEY (session_id, position)
) WITHOUT ROWID;

-- The few calls that tell what a session left open, so that they are found without a scan.
CREATE TABLE planning_calls (
    id INTEGER PRIMARY KEY REFERENCES tool_calls (id),
    session_id TEXT NOT NULL REFERENCES sessions (id),
    kind TEXT NOT NULL          -- plan, question or todos
);
