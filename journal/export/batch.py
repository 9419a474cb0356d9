"""Exporting the selected sessions, as text or into a folder, and counting the secrets in them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from journal.config import Config
from journal.export import events, markdown, session_json
from journal.export.document import ASSETS_FOLDER, Export
from journal.export.formats import ExportFormat
from journal.export.selection import SelectedSession, Selection
from journal.export.vault import Saved, SaveStatus, Vault
from journal.query import secret_findings, sessions
from journal.query.prices import PriceList
from journal.query.session_view import SessionLoader
from journal.query.sessions import Session


class TextExport(NamedTuple):
    text: str
    images_left_out: int
    possible_secrets: int


class FolderExport(NamedTuple):
    saved: list[Saved]
    possible_secrets: int  # in the files that were written this time


class Exporter:
    def __init__(
        self, config: Config, form: ExportFormat, *, include_subagents: bool, redact: bool
    ) -> None:
        self._form = form
        self._prices = PriceList(config.prices)
        self._include_subagents = include_subagents
        self._redact = redact

    def to_text(self, selection: Selection) -> TextExport:
        """Export the selection's only session."""
        with selection.opened() as (selected,):
            export = self._render(selected)
            possible_secrets = self._count_secrets(selected)
        is_events = self._form == ExportFormat.EVENTS
        return TextExport(
            text=export.files[events.EVENTS_FILE].decode() if is_events else export.text,
            images_left_out=sum(name.startswith(f"{ASSETS_FOLDER}/") for name in export.files),
            possible_secrets=possible_secrets,
        )

    def to_folder(self, selection: Selection, folder: Path) -> FolderExport:
        vault = Vault(folder, self._form)
        all_saved, possible_secrets = [], 0
        with selection.opened() as found:
            for selected in found:
                saved = vault.save(selected.session, self._render(selected))
                all_saved.append(saved)
                if saved.status not in (SaveStatus.UNCHANGED, SaveStatus.EDITED):
                    possible_secrets += self._count_secrets(selected)
        return FolderExport(all_saved, possible_secrets)

    def _render(self, selected: SelectedSession) -> Export:
        loader = SessionLoader(selected.db, self._prices, redact=self._redact)
        return _renderer(self._form)(loader, selected.session, self._include_subagents)

    def _count_secrets(self, selected: SelectedSession) -> int:
        if self._redact:
            return 0
        session_ids = [selected.session.id]
        # JSON always includes the subagents.
        if self._include_subagents or self._form == ExportFormat.JSON:
            session_ids += [one.id for one in sessions.subagents(selected.db, selected.session.id)]
        return len(secret_findings.in_sessions(selected.db, session_ids))


def _renderer(form: ExportFormat) -> Callable[[SessionLoader, Session, bool], Export]:
    if form == ExportFormat.HTML:
        # Its templates and syntax highlighter are slow to import.
        from journal.export import html

        return html.export
    return {
        ExportFormat.MARKDOWN: markdown.export,
        ExportFormat.JSON: session_json.export,
        ExportFormat.EVENTS: events.export,
    }[form]
