"""Exporting the selected sessions, as text or into a folder, and counting the secrets in them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from journal.config import Config
from journal.errors import JournalError
from journal.export import daily_notes, events, markdown, session_json
from journal.export.document import ASSETS_FOLDER, Export, ExportOptions
from journal.export.formats import ExportFormat
from journal.export.selection import SelectedSession, Selection
from journal.export.vault import Saved, SaveStatus, Vault
from journal.model.kinds import MessageKind
from journal.query import secret_findings, sessions
from journal.query.entries import EntryChoice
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
    days: list[Saved]


class Exporter:
    def __init__(self, config: Config, form: ExportFormat, options: ExportOptions) -> None:
        if options.evidence and (form != ExportFormat.EVENTS or options.no_tools):
            raise JournalError("--evidence adds to the calls of `--format events`, and needs them.")
        self._form = form
        self._prices = PriceList(config.prices)
        self._options = options

    def to_text(self, selection: Selection) -> TextExport:
        """Export the selection's only session."""
        with selection.opened() as (selected,):
            export = self._render(selected)
            possible_secrets = len(self._possible_secrets(selected))
        is_events = self._form == ExportFormat.EVENTS
        return TextExport(
            text=export.files[events.EVENTS_FILE].decode() if is_events else export.text,
            images_left_out=sum(name.startswith(f"{ASSETS_FOLDER}/") for name in export.files),
            possible_secrets=possible_secrets,
        )

    def to_folder(self, selection: Selection, folder: Path, *, daily: bool) -> FolderExport:
        if daily and (self._form != ExportFormat.MARKDOWN or selection.names_transcript):
            raise JournalError(
                "--daily writes Markdown notes, of sessions that are in the journal."
            )
        vault = Vault(folder, self._form)
        all_saved, possible_secrets = [], set()
        with selection.opened() as found:
            for selected in found:
                saved = vault.save_session(selected.session, self._render(selected))
                all_saved.append(saved)
                if saved.status not in (SaveStatus.UNCHANGED, SaveStatus.EDITED):
                    possible_secrets |= self._possible_secrets(selected)
            days = daily_notes.save(vault, found, self._prices) if daily and found else []
        return FolderExport(all_saved, len(possible_secrets), days)

    def _render(self, selected: SelectedSession) -> Export:
        options = self._options
        choice = EntryChoice(options.no_tools, options.no_thinking)
        loader = SessionLoader(selected.db, self._prices, redact=options.redact, choice=choice)
        return _renderer(self._form)(loader, selected.session, options)

    def _possible_secrets(self, selected: SelectedSession) -> set[str]:
        """Return the digests of the exported values that `journal secrets` counts."""
        options = self._options
        if options.redact:
            return set()
        session_ids = [selected.session.id]
        # JSON always includes the subagents.
        if options.include_subagents or self._form == ExportFormat.JSON:
            session_ids += [one.id for one in sessions.subagents(selected.db, selected.session.id)]

        def is_exported(where: str) -> bool:
            if where == MessageKind.THINKING:
                return not options.no_thinking
            return not options.no_tools or where in list(MessageKind)

        return {
            secret.digest
            for secret in secret_findings.in_sessions(selected.db, session_ids)
            if secret.is_likely and any(is_exported(one.where) for one in secret.findings)
        }


def _renderer(form: ExportFormat) -> Callable[[SessionLoader, Session, ExportOptions], Export]:
    if form == ExportFormat.HTML:
        # Its templates and syntax highlighter are slow to import.
        from journal.export import html

        return html.export
    return {
        ExportFormat.MARKDOWN: markdown.export,
        ExportFormat.JSON: session_json.export,
        ExportFormat.EVENTS: events.export,
    }[form]
