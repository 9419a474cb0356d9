-- Times are ISO 8601 in UTC. docs/schema.md describes the public tables.

CREATE TABLE journal_state (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

-- The archive: each source file's exact bytes -----------------------------------------------------

-- One row per generation of a file. No generation of a transcript is a prefix of another.
CREATE TABLE archive_files (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    family TEXT NOT NULL,       -- the main session: a subagent's parent, else session_id
    role TEXT NOT NULL,         -- transcript, meta, side, history, plan or task
    name TEXT NOT NULL,         -- the path below the project's folder, where the file has one
    size INTEGER NOT NULL,
    modified_at TEXT NOT NULL
);
CREATE INDEX archive_files_session ON archive_files (session_id, role, name);
CREATE INDEX archive_files_family ON archive_files (family);

CREATE TABLE archive_chunks (
    file_id INTEGER NOT NULL REFERENCES archive_files (id),
    number INTEGER NOT NULL,    -- chunk n holds the file from byte n * 4 MiB
    checksum BLOB NOT NULL,     -- of the uncompressed bytes, as the frame itself ends with it
    data BLOB NOT NULL,         -- one zstd frame
    PRIMARY KEY (file_id, number)
);

-- Lines of a transcript that summarised a forgotten session. The archive holds spaces there.
CREATE TABLE archive_erasures (
    session_id TEXT NOT NULL,
    start INTEGER NOT NULL,
    size INTEGER NOT NULL,
    sha256 BLOB NOT NULL,
    forgotten_id TEXT NOT NULL,
    PRIMARY KEY (session_id, start, sha256)
) WITHOUT ROWID;

-- Observations: what the disk and the clock said, per machine -------------------------------------

CREATE TABLE machines (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE sources (
    machine_id TEXT NOT NULL REFERENCES machines (id),
    path TEXT NOT NULL,
    history_offset INTEGER NOT NULL DEFAULT 0,  -- for a history.jsonl: how far it was read,
    history_signature TEXT,                     -- its state on disk then,
    history_sha256 BLOB,                        -- and a digest of the bytes just before the offset
    PRIMARY KEY (machine_id, path)
) WITHOUT ROWID;

CREATE TABLE sightings (
    machine_id TEXT NOT NULL REFERENCES machines (id),
    path TEXT NOT NULL,
    session_id TEXT NOT NULL,
    role TEXT NOT NULL,
    launch_dir TEXT NOT NULL,
    signature TEXT NOT NULL,    -- inode, size, mtime and ctime; empty once the file is gone
    size INTEGER NOT NULL,
    file_id INTEGER REFERENCES archive_files (id),
    is_excluded INTEGER NOT NULL,
    first_seen_at TEXT NOT NULL,
    PRIMARY KEY (machine_id, path, session_id)
) WITHOUT ROWID;
CREATE INDEX sightings_session ON sightings (session_id);

CREATE TABLE directories (
    machine_id TEXT NOT NULL REFERENCES machines (id),
    path TEXT NOT NULL,         -- a cwd, or a launch folder's encoded name
    kind TEXT NOT NULL,         -- repository, home, launch or unknown
    root TEXT,                  -- the main repository; for a launch folder, the directory it names
    checkout TEXT,              -- the repository or linked worktree that holds the path
    PRIMARY KEY (machine_id, path)
) WITHOUT ROWID;

CREATE TABLE problems (
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,      -- a path, a session id or a record type
    line INTEGER NOT NULL,
    message TEXT NOT NULL,
    first_seen_at TEXT NOT NULL,
    is_reported INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, subject, line)
) WITHOUT ROWID;

-- The user's own ----------------------------------------------------------------------------------

CREATE TABLE marks (
    session_id TEXT NOT NULL,
    kind TEXT NOT NULL,         -- star, tag, note or forget
    value TEXT NOT NULL,        -- the tag or the note
    marked_at TEXT NOT NULL,
    is_set INTEGER NOT NULL,
    UNIQUE (session_id, kind, value, marked_at, is_set)
);

-- The latest record decides. At the same instant, set beats unset.
CREATE VIEW current_marks AS
SELECT session_id, kind, value, marked_at
FROM marks AS mark
WHERE is_set AND NOT EXISTS (
    SELECT 1 FROM marks AS later
    WHERE later.session_id = mark.session_id AND later.kind = mark.kind
        AND later.value = mark.value AND later.marked_at > mark.marked_at
);

-- Hashes of a forgotten session's record ids and history lines, to keep out what points at them.
CREATE TABLE forgotten_keys (
    key INTEGER NOT NULL,
    session_id TEXT NOT NULL,
    PRIMARY KEY (key, session_id)
) WITHOUT ROWID;

-- Derived tables ----------------------------------------------------------------------------------

CREATE TABLE projects (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL
);

CREATE TABLE sessions (
    id TEXT PRIMARY KEY NOT NULL,
    title TEXT NOT NULL,
    project_id INTEGER NOT NULL REFERENCES projects (id),
    kind TEXT NOT NULL,
    started_at TEXT NOT NULL,
    ended_at TEXT NOT NULL,
    git_branch TEXT,
    user_messages INTEGER NOT NULL,
    assistant_text_chars INTEGER NOT NULL,
    tool_call_count INTEGER NOT NULL,
    files_changed INTEGER NOT NULL,
    active_ms INTEGER NOT NULL,
    is_trivial INTEGER NOT NULL,
    parent_id TEXT,             -- no foreign key: the parent may be absent
    root_id TEXT NOT NULL,      -- the session it is listed under: its parent if present, else itself
    launch_dir TEXT NOT NULL,
    launch_path TEXT,
    launched_elsewhere INTEGER NOT NULL,
    title_source TEXT NOT NULL,
    slug TEXT NOT NULL,
    source_missing INTEGER NOT NULL,
    machine TEXT,
    team TEXT,
    agent_type TEXT,
    number INTEGER NOT NULL UNIQUE,  -- a row's id is number * 100,000,000 + position
    terms TEXT NOT NULL
);
CREATE INDEX sessions_started ON sessions (started_at);
CREATE INDEX sessions_project ON sessions (project_id);
CREATE INDEX sessions_root ON sessions (root_id);

CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    position INTEGER NOT NULL,
    timestamp TEXT,
    role TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    detail TEXT,
    chapter INTEGER NOT NULL,
    is_copy INTEGER NOT NULL DEFAULT 0,
    is_rewound INTEGER NOT NULL DEFAULT 0,
    is_sidechain INTEGER NOT NULL,
    active_ms INTEGER NOT NULL,
    anchor TEXT NOT NULL,
    uuid TEXT,
    parent_uuid TEXT,
    cwd TEXT,
    terms TEXT NOT NULL
);
CREATE INDEX messages_session ON messages (session_id, position);
CREATE INDEX messages_kind ON messages (kind);
CREATE INDEX messages_copies ON messages (id) WHERE is_copy;

-- Long text comes last, so that reading the other columns never has to pass over it.
CREATE TABLE tool_calls (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    position INTEGER NOT NULL,
    timestamp TEXT,
    name TEXT NOT NULL,
    summary TEXT NOT NULL,
    is_error INTEGER NOT NULL,
    is_copy INTEGER NOT NULL DEFAULT 0,
    is_rewound INTEGER NOT NULL DEFAULT 0,
    is_sidechain INTEGER NOT NULL,
    is_truncated INTEGER NOT NULL,
    chapter INTEGER NOT NULL,
    active_ms INTEGER NOT NULL,
    tool_use_id TEXT NOT NULL,
    subagent_id TEXT REFERENCES sessions (id),
    input TEXT NOT NULL,
    output TEXT,
    -- The input's values as plain text. Its two longest, such as the sides of an edit, are read
    -- from the JSON by their paths, since storing them twice would add a twelfth to the file.
    input_text TEXT GENERATED ALWAYS AS (
        input_rest || coalesce(char(10) || json_extract(input, input_path_1), '')
            || coalesce(char(10) || json_extract(input, input_path_2), '')
    ) VIRTUAL,
    input_rest TEXT NOT NULL,
    input_path_1 TEXT,
    input_path_2 TEXT,
    terms TEXT NOT NULL
);
CREATE INDEX tool_calls_session ON tool_calls (session_id, position);
CREATE INDEX tool_calls_name ON tool_calls (name, is_error, is_copy, timestamp);
CREATE INDEX tool_calls_copies ON tool_calls (id) WHERE is_copy;
CREATE INDEX tool_calls_subagent ON tool_calls (subagent_id) WHERE subagent_id IS NOT NULL;

CREATE TABLE usage (
    message_id TEXT PRIMARY KEY NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    position INTEGER NOT NULL,
    timestamp TEXT,
    claim INTEGER NOT NULL,     -- the session with the lowest claim to a reply owns it
    model TEXT NOT NULL,
    stop_reason TEXT,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    cache_write_1h_tokens INTEGER NOT NULL
);
CREATE INDEX usage_session ON usage (session_id, position);

-- Each session's own account of a reply that several sessions hold.
CREATE TABLE shared_usage (
    message_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    position INTEGER NOT NULL,
    timestamp TEXT,
    claim INTEGER NOT NULL,
    model TEXT NOT NULL,
    stop_reason TEXT,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    cache_write_1h_tokens INTEGER NOT NULL,
    PRIMARY KEY (message_id, session_id)
) WITHOUT ROWID;
CREATE INDEX shared_usage_session ON shared_usage (session_id);

CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    kind TEXT NOT NULL,         -- plan, tasks or note
    timestamp TEXT,
    text TEXT NOT NULL,
    terms TEXT NOT NULL
);

CREATE TABLE files (
    id INTEGER PRIMARY KEY REFERENCES tool_calls (id),
    session_id TEXT NOT NULL REFERENCES sessions (id),
    timestamp TEXT,
    action TEXT NOT NULL,       -- read, edit or write
    lines_added INTEGER NOT NULL,
    lines_removed INTEGER NOT NULL,
    path TEXT NOT NULL,
    canonical_path TEXT         -- with worktrees and aliases folded into their project
);

CREATE TABLE subagent_calls (
    id INTEGER PRIMARY KEY REFERENCES tool_calls (id),
    session_id TEXT NOT NULL REFERENCES sessions (id),
    description TEXT,
    agent_type TEXT,
    task_key INTEGER NOT NULL,
    agent_id TEXT,
    tokens INTEGER,
    duration_ms INTEGER
);

CREATE TABLE turns (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    position INTEGER NOT NULL,  -- of the turn's last row
    timestamp TEXT,
    duration_ms INTEGER NOT NULL,
    PRIMARY KEY (session_id, position)
);

CREATE TABLE commits (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    position INTEGER NOT NULL,
    timestamp TEXT,
    sha TEXT,
    subject TEXT NOT NULL,
    UNIQUE (session_id, position, subject)
);

CREATE TABLE pull_requests (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    timestamp TEXT,
    url TEXT NOT NULL,
    repository TEXT,
    number INTEGER,
    UNIQUE (session_id, url)
);

CREATE TABLE images (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    position INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    media_type TEXT NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (session_id, position, sha256)
);

CREATE TABLE secrets (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    position INTEGER NOT NULL,
    field TEXT NOT NULL,        -- text, input or output
    kind TEXT NOT NULL,
    masked TEXT NOT NULL,
    start INTEGER NOT NULL,
    UNIQUE (session_id, position, field, start)
);

CREATE TABLE record_types (
    session_id TEXT NOT NULL,
    type TEXT NOT NULL,
    is_known INTEGER NOT NULL,
    records INTEGER NOT NULL,
    PRIMARY KEY (session_id, type)
) WITHOUT ROWID;

CREATE TABLE damaged_lines (
    session_id TEXT NOT NULL,
    line INTEGER NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (session_id, line)
) WITHOUT ROWID;

-- The branches, working directories, plan slugs and earlier sessions that a session's records name.
CREATE TABLE session_labels (
    session_id TEXT NOT NULL,
    kind TEXT NOT NULL,         -- branch, cwd, plan or origin
    value TEXT NOT NULL,
    PRIMARY KEY (session_id, kind, value)
) WITHOUT ROWID;
CREATE INDEX session_labels_value ON session_labels (kind, value);

CREATE TABLE summaries (
    session_id TEXT NOT NULL,   -- the session whose file holds it, often not the one it describes
    leaf_key INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (session_id, leaf_key)
) WITHOUT ROWID;

-- Which sessions hold each record: it places summaries, and tells copies from originals.
CREATE TABLE record_keys (
    key INTEGER NOT NULL,       -- a 64-bit hash of the record's uuid
    session INTEGER NOT NULL,   -- sessions.number
    sequence INTEGER NOT NULL,
    claim INTEGER NOT NULL,
    position INTEGER NOT NULL,
    row_count INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL,
    PRIMARY KEY (key, session)
) WITHOUT ROWID;

-- Totals by quarter of an hour, which is fine enough to make local days in any time zone.
CREATE TABLE activity (
    session INTEGER NOT NULL,
    slot TEXT NOT NULL,
    active_ms INTEGER NOT NULL,
    prompts INTEGER NOT NULL,
    tool_calls INTEGER NOT NULL,
    failed_calls INTEGER NOT NULL,
    PRIMARY KEY (session, slot)
) WITHOUT ROWID;

CREATE TABLE spending (
    session INTEGER NOT NULL,
    slot TEXT NOT NULL,
    model TEXT NOT NULL,
    is_long_context INTEGER NOT NULL,
    replies INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    cache_write_1h_tokens INTEGER NOT NULL,
    PRIMARY KEY (session, slot, model, is_long_context)
) WITHOUT ROWID;

-- How far each session has been read, and the reader's state there.
CREATE TABLE derivations (
    number INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL UNIQUE,
    family TEXT NOT NULL,
    bytes_read INTEGER NOT NULL DEFAULT 0,
    facts BLOB,
    checkpoint BLOB
);
CREATE INDEX derivations_family ON derivations (family);

-- Sessions whose rows lag behind the archive. An interrupted ingest resumes from here.
CREATE TABLE stale_sessions (
    session_id TEXT PRIMARY KEY
) WITHOUT ROWID;

-- Search indexes. They hold words as written; word forms are worked out from the vocabulary at
-- query time. The terms columns hold the character pairs of Chinese, Japanese and Korean text.

CREATE VIRTUAL TABLE sessions_fts USING fts5 (
    title, terms,
    content="sessions", content_rowid="number", tokenize="unicode61 remove_diacritics 2"
);
CREATE VIRTUAL TABLE messages_fts USING fts5 (
    text, terms,
    content="messages", content_rowid="id", tokenize="unicode61 remove_diacritics 2"
);
CREATE VIRTUAL TABLE tool_calls_fts USING fts5 (
    output, input_text, terms,  -- the first column takes the least room
    content="tool_calls", content_rowid="id", tokenize="unicode61 remove_diacritics 2"
);
CREATE VIRTUAL TABLE documents_fts USING fts5 (
    text, terms,
    content="documents", content_rowid="id", tokenize="unicode61 remove_diacritics 2"
);

-- A large hash and lazy merging halve the cost of filling an index in bulk.
INSERT INTO messages_fts (messages_fts, rank) VALUES ('hashsize', 33554432), ('automerge', 16);
INSERT INTO tool_calls_fts (tool_calls_fts, rank) VALUES ('hashsize', 33554432), ('automerge', 16);

-- Every word of the four indexes, once.
CREATE TABLE vocabulary (
    word TEXT PRIMARY KEY
) WITHOUT ROWID;
