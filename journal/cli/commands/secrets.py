"""`journal secrets`"""

from typing import Annotated

from journal.cli import options
from journal.cli.context import open_journal
from journal.cli.terminal import output, secrets_report
from journal.config import Config
from journal.errors import JournalError
from journal.query import secret_findings, sessions
from journal.query.filters import Filters


def command(
    config: Config,
    filters: Filters,
    dismiss: Annotated[
        list[str] | None,
        options.value("--dismiss", "ID", "Never list this finding's value again. It stays masked."),
    ] = None,
    undo: Annotated[bool, options.flag("--undo", "With --dismiss, list it again.")] = False,
    dismissed: Annotated[bool, options.flag("--dismissed", "List the dismissed ones.")] = False,
    as_json: options.Json = False,
) -> None:
    """List what looks like a key, a token or a password, masked, the gravest first."""
    if undo and not dismiss:
        raise JournalError("--undo needs --dismiss ID. `journal secrets --dismissed` has the ids.")
    if dismiss:
        from journal.admin import marks

        shown = marks.change_dismissals(config.db, dismiss, undo=undo)
        if not as_json:
            secrets_report.print_dismissals(shown, undo=undo)
    else:
        with open_journal(config) as db:
            found = secret_findings.matching(db, filters)
            shown = [secret for secret in found if secret.is_dismissed == dismissed]
            session_ids = {finding.session_id for finding in secret_findings.findings(shown)}
            short_ids = {id_: sessions.short_id(db, id_) for id_ in session_ids}
        if not as_json:
            secrets_report.print_secrets(shown, short_ids)
            secrets_report.print_tally(found, only_dismissed=dismissed)
    if as_json:
        output.write_json(secret_findings.findings(shown))
