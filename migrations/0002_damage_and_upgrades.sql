-- Nothing here reads or rewrites a large table, so it is quick, and works on a damaged journal.

-- A chunk with a recipe is put together from the frames of this and earlier generations of its
-- file. Its own frame holds only the bytes that they lack. See journal/store/archive.py.
ALTER TABLE archive_chunks ADD COLUMN recipe BLOB;

-- 1 from when a generation is found not to match its checksums until it is mended. It then gets the
-- role 'retired', and is deleted once no recipe uses its frames.
ALTER TABLE archive_files ADD COLUMN is_damaged INTEGER NOT NULL DEFAULT 0;
-- For what is left of a generation that lost bytes for good: the size that it had.
ALTER TABLE archive_files ADD COLUMN whole_size INTEGER;

ALTER TABLE messages ADD COLUMN is_truncated INTEGER NOT NULL DEFAULT 0;

-- Why a session is stale: its files have changed, its rows must be made again from the start, or
-- deriving it has failed this many times.
ALTER TABLE stale_sessions ADD COLUMN is_changed INTEGER NOT NULL DEFAULT 1;
ALTER TABLE stale_sessions ADD COLUMN is_outdated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stale_sessions ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;

-- Format 1 also recorded a lack of memory under this kind. The upgrade finds real damage again.
DELETE FROM problems WHERE kind = 'damaged_archive';
-- Format 1 skipped the lines of history.jsonl that it did not understand.
DELETE FROM problems WHERE kind = 'unknown_shape' AND subject IN (SELECT path FROM sources);
UPDATE sources SET history_offset = 0, history_signature = NULL;
