"""Writing a note for each day, which links to the notes of its sessions."""

import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from journal.export import recognition
from journal.export.document import Export
from journal.export.selection import SelectedSession
from journal.export.vault import Saved, Vault
from journal.formatting import digest_text, display, safe_markdown
from journal.query import digest
from journal.query.dates import Span
from journal.query.digest import Day
from journal.query.filters import Filters
from journal.query.prices import PriceList

FOLDER = "daily"


def save(vault: Vault, selected: list[SelectedSession], prices: PriceList) -> list[Saved]:
    """Write the days that these sessions were active on.

    A day lists all of its sessions that the vault has, so that a narrow export drops none.
    """
    exported = [one.session for one in selected]
    span = Span(
        display.local_day(min(session.started_at for session in exported)),
        display.local_day(max(session.ended_at for session in exported)),
    )
    notes, ids, saved = vault.paths(), {session.id for session in exported}, []
    for day in digest.days(selected[0].db, span, Filters(include_trivial=True), prices, notes):
        if any(work.session_id in ids for project in day.projects for work in project.sessions):
            id_ = f"day-{day.date}"
            front_matter = f'generator: "journal"\nid: "{id_}"\ndate: {day.date}'
            note = recognition.with_checksum(front_matter, "\n\n".join(_blocks(day, notes)) + "\n")
            saved.append(vault.save(id_, Path(FOLDER, str(day.date)), Export(note, {})))
    return saved


def _blocks(day: Day, notes: Mapping[str, PurePosixPath]) -> Iterator[str]:
    yield f"# {digest_text.day_name(day.date)}"
    for project in day.projects:
        yield f"## {safe_markdown.inline(project.project)}"
        lines = []
        for work in project.sessions:
            target = quote(posixpath.relpath(notes[work.session_id], FOLDER))
            time = display.local_time(work.started_at, "%H:%M")
            link = f"[{safe_markdown.link_text(work.title)}]({target})"
            lines += [f"- {time} {link} ({digest_text.time_and_cost(work)})"]
            lines += digest_text.details(work)
        yield "\n".join(lines)
