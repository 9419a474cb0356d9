"""What `journal secrets` prints."""

import shlex

from journal.cli.terminal import layout, output
from journal.cli.terminal.layout import fit
from journal.cli.terminal.output import Style, styled
from journal.formatting import display
from journal.query.secret_findings import Finding, Secret
from journal.query.secret_severity import Severity
from journal.text import count

_SESSIONS_SHOWN = 3
_STYLES = {Severity.CRITICAL: Style.RED, Severity.HIGH: Style.RED, Severity.MEDIUM: Style.YELLOW}


def print_secrets(found: list[Secret], short_ids: dict[str, str]) -> None:
    width = layout.terminal_width()
    for secret in found:
        if secret.is_likely:
            _print_likely(secret, short_ids, width)
    if unlikely := [secret for secret in found if not secret.is_likely]:
        output.write(styled("Probably placeholders, defaults or code", Style.BOLD))
        for secret in unlikely:
            first = secret.first
            start = f"{first.id}  {len(secret.findings):>3}× {short_ids[first.session_id]}  "
            output.write(styled(start, Style.DIM) + styled(_context(first, width - len(start))))


def _print_likely(secret: Secret, short_ids: dict[str, str], width: int) -> None:
    first = secret.first
    by_session: dict[str, Finding] = {}
    for finding in secret.findings:
        by_session.setdefault(finding.session_id, finding)
    spread = f"{count(len(secret.findings), 'time')} in {count(len(by_session), 'session')}"
    heading = [styled(first.id, Style.BOLD), styled(first.severity, _STYLES[first.severity])]
    output.write("  ".join([*heading, styled(first.kind, Style.BOLD), styled(spread, Style.DIM)]))
    output.write("  " + styled(_context(first, width - 2)))
    for finding in list(by_session.values())[:_SESSIONS_SHOWN]:
        short_id, when = short_ids[finding.session_id], display.local_time(finding.timestamp)
        facts = " · ".join(filter(None, [when, finding.where, finding.project, finding.title]))
        output.write(f"  {styled(short_id, Style.YELLOW)}  {fit(facts, width - len(short_id) - 4)}")
    if len(by_session) > _SESSIONS_SHOWN:
        output.write(f"  and {len(by_session) - _SESSIONS_SHOWN} more, which --json lists")
    show = ["journal", "show", short_ids[first.session_id], "--redact", "--around", first.anchor]
    output.write(styled(f"  {shlex.join(show)}\n", Style.DIM))


def _context(finding: Finding, width: int) -> str:
    """Cut its start where the secret's own place would be out of sight."""
    excess = finding.context.rfind(finding.masked) + len(finding.masked) + 1 - width
    return fit(f"…{finding.context[excess + 1 :]}" if excess > 0 else finding.context, width)


def print_tally(found: list[Secret], *, only_dismissed: bool) -> None:
    dismissed = sum(secret.is_dismissed for secret in found)
    if only_dismissed:
        undo = " `--dismiss ID --undo` lists one again." if dismissed else ""
        output.note(f"{dismissed:,} dismissed.{undo}")
        return
    likely = sum(secret.is_likely and not secret.is_dismissed for secret in found)
    tally = count(likely, "possible secret")
    if unlikely := len(found) - dismissed - likely:
        tally += f", and {unlikely:,} unlikely"
    tally += f". {dismissed:,} dismissed (--dismissed lists them)." if dismissed else "."
    if likely:
        tally += " Revoke those that are real, and `--dismiss ID` the others."
        tally += " `journal forget` erases a session."
    output.note(tally)


def print_dismissals(changed: list[Secret], *, undo: bool) -> None:
    for secret in changed:
        what = f"{secret.first.kind} in {count(len(secret.findings), 'place')}"
        output.note(
            f"The {what} is listed again." if undo else f"Dismissed the {what}. It stays masked."
        )
