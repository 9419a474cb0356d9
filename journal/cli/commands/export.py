"""`journal export`"""

from typing import Annotated

from journal.cli import completion, options
from journal.cli.context import open_journal
from journal.cli.terminal import ingest_report, output
from journal.config import Config
from journal.errors import JournalError
from journal.export.document import ExportOptions
from journal.export.formats import ExportFormat
from journal.files import absolute
from journal.query.filters import Filters


def command(
    config: Config,
    filters: Filters,
    ids: Annotated[
        list[str] | None,
        options.argument(
            "[ID]...",
            "Sessions, or paths of transcripts. With none, all that the filters select.",
            autocompletion=completion.session_ids,
        ),
    ] = None,
    form: Annotated[
        ExportFormat, options.option("--format", help="The format to write.")
    ] = ExportFormat.MARKDOWN,
    folder: Annotated[
        str | None, options.value("--output-dir", "DIR", "Write files here, not to stdout.")
    ] = None,
    include_subagents: Annotated[
        bool, options.flag("--include-subagents", "Include the subagents' conversations.")
    ] = False,
    no_tools: options.NoTools = False,
    no_thinking: Annotated[bool, options.flag("--no-thinking", "Leave out thinking.")] = False,
    daily: Annotated[
        bool, options.flag("--daily", "Also write a note per day that links to its sessions.")
    ] = False,
    evidence: Annotated[
        bool, options.flag("--evidence", "In events, add each call's summary and first errors.")
    ] = False,
    redact: options.Redact = False,
    as_json: Annotated[
        bool, options.flag("--json", "With --output-dir, list the files as JSON.")
    ] = False,
) -> None:
    """Write sessions as Markdown, HTML, JSON or events."""
    from journal.cli.terminal import export_report
    from journal.export.batch import Exporter
    from journal.export.selection import Selection

    if not folder and len(ids or ()) != 1:
        raise JournalError("Name one session to print, or a folder for many with --output-dir DIR.")
    if daily and not folder:
        raise JournalError("--daily needs a folder for its notes: add --output-dir DIR.")
    chosen = ExportOptions(
        include_subagents=include_subagents,
        redact=redact,
        no_tools=no_tools,
        no_thinking=no_thinking,
        evidence=evidence,
    )
    exporter = Exporter(config, form, chosen)
    selection = Selection(
        config,
        ids or [],
        filters,
        open_journal=open_journal,
        on_problems=ingest_report.print_problems,
    )
    if folder:
        written = exporter.to_folder(selection, absolute(folder), daily=daily)
        if as_json:
            output.write_json([*written.saved, *written.days])
        export_report.print_folder(written, list_paths=not as_json)
    else:
        export_report.print_text(exporter.to_text(selection))
