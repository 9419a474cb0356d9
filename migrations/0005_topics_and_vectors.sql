-- Nothing here reads or rewrites a table, so it is quick, and works on a damaged journal.

-- The names of what a session worked on, for search.
CREATE TABLE topics (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    kind TEXT NOT NULL,         -- branch, commit or file
    timestamp TEXT,
    anchor TEXT,                -- of the call that made the commit, or first changed the file
    text TEXT NOT NULL,
    terms TEXT NOT NULL
);
CREATE VIRTUAL TABLE topics_fts USING fts5 (
    text, terms,
    content="topics", content_rowid="id", tokenize="unicode61 remove_diacritics 2"
);

-- The rows that say what a session was about: what was asked, and what came of it.
CREATE TABLE passages (
    session INTEGER NOT NULL,   -- sessions.number
    source TEXT NOT NULL,       -- the row's table: sessions, messages or topics
    row_id INTEGER NOT NULL,
    text_key INTEGER NOT NULL,  -- a 64-bit hash of the start of its text
    PRIMARY KEY (session, source, row_id)
) WITHOUT ROWID;

-- The meaning of each passage's text. It stays empty until `journal semantic enable`.
CREATE TABLE vectors (
    text_key INTEGER PRIMARY KEY,
    model TEXT NOT NULL,
    vector BLOB NOT NULL        -- one signed byte for each dimension
);
