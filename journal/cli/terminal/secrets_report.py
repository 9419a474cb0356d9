"""What `journal secrets` prints."""

from itertools import groupby

from journal.cli.terminal import layout, output, tables
from journal.cli.terminal.output import Style, styled
from journal.formatting import display
from journal.query.secret_findings import Finding
from journal.text import count


def print_findings(findings: list[Finding], short_ids: dict[str, str]) -> None:
    for session_id, group in groupby(findings, key=lambda finding: finding.session_id):
        _print_session(list(group), short_ids[session_id])
    advice = " Revoke those that are real. `journal forget` erases a session." if findings else ""
    output.note(f"{count(len(findings), 'finding')}.{advice}")


def _print_session(findings: list[Finding], short_id: str) -> None:
    first = findings[0]
    layout.print_session_heading(short_id, f"{first.title} · {first.project}")
    table = tables.new(show_header=False)
    for finding in findings:
        when = display.local_time(finding.timestamp)
        table.add_row(*map(tables.cell, [f"  {finding.kind}", finding.masked, finding.where, when]))
    tables.print_table(table)
    output.write(styled(f"  journal show {short_id} --redact --around {first.anchor}\n", Style.DIM))
