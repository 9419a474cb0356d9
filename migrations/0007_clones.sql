-- Nothing here reads or rewrites a table, so it is quick, and works on a damaged journal.

-- For a repository: its remote, without credentials. Empty if it has none, and null if that is not
-- known. `is_gone` is 1 if the repository was no longer there at the last look.
ALTER TABLE directories ADD COLUMN origin TEXT;
ALTER TABLE directories ADD COLUMN is_gone INTEGER NOT NULL DEFAULT 0;
-- When the repository was made. `is_reused` is 1 once one with another remote has taken its place.
ALTER TABLE directories ADD COLUMN created_at TEXT;
ALTER TABLE directories ADD COLUMN is_reused INTEGER NOT NULL DEFAULT 0;

-- Each repository that has a remote or a clone, with the project that it is filed under.
CREATE TABLE clones (
    path TEXT PRIMARY KEY NOT NULL,
    origin TEXT NOT NULL,
    project_path TEXT NOT NULL,
    since TEXT NOT NULL         -- sessions that ended before this were in another repository
);
