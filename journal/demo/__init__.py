"""A journal of invented sessions, for seeing what the product does before there is a real one."""

import tomllib
from datetime import date, datetime, time, timedelta
from pathlib import Path

from journal.agents.claude_code import sample_writer
from journal.config import Config
from journal.ingest import pipeline
from journal.store import database, journal_state, marks
from journal.store.journal_state import StateKey


def build(folder: Path) -> Config:
    """Write the samples as transcripts under `folder`, and ingest them as any others would be."""
    config = Config(folder / "journal.db", (folder / "transcripts",), machine="sample")
    script = tomllib.loads((Path(__file__).parent / "sessions.toml").read_text(encoding="utf-8"))
    ids = []
    for session in script["session"]:
        start = datetime.combine(
            date.today() - timedelta(days=session["days_ago"]), time(*session["at"])
        )
        ids.append(sample_writer.write(config.sources[0], session, start))
    pipeline.ingest(config)
    with database.without_lock(config.db) as db:
        journal_state.put(db, StateKey.IS_DEMO)
        for session_id, session in zip(ids, script["session"], strict=True):
            marks.tag(db, session_id, ["sample"])
            if "note" in session:
                marks.star(db, session_id)
                marks.note(db, session_id, session["note"])
    return config
