"""`journal secrets`"""

from journal.cli import options
from journal.cli.context import open_journal
from journal.cli.terminal import output
from journal.config import Config
from journal.query import secret_findings, sessions
from journal.query.filters import Filters


def command(config: Config, filters: Filters, as_json: options.Json = False) -> None:
    """List what looks like a key, a token or a password, masked."""
    with open_journal(config) as db:
        found = secret_findings.matching(db, filters)
        session_ids = {finding.session_id for finding in found}
        short_ids = {session_id: sessions.short_id(db, session_id) for session_id in session_ids}
    if as_json:
        output.write_json(found)
    else:
        from journal.cli.terminal import secrets_report

        secrets_report.print_findings(found, short_ids)
