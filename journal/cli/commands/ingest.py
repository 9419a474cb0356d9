"""`journal ingest`"""

from typing import Annotated

from journal.cli import exit_status, options
from journal.cli.terminal import ingest_report, output
from journal.cli.terminal.progress_bar import ProgressBar
from journal.config import Config
from journal.files import absolute
from journal.ingest import pipeline, problem_severity


def command(
    config: Config,
    paths: options.SourcePaths = None,
    quiet: options.Quiet = False,
    strict: Annotated[
        bool, options.flag("--strict", "Exit 1 on a new damaged line or unknown record type.")
    ] = False,
    rebuild: Annotated[
        bool, options.flag("--rebuild", "Derive every session again from the archive.")
    ] = False,
    as_json: options.Json = False,
) -> int:
    """Read new and changed transcripts into the journal."""
    sources = [absolute(path) for path in paths or ()]
    with ProgressBar(is_enabled=not quiet) as bar:
        report = pipeline.ingest(config, sources, rebuild=rebuild, progress=bar)
    ingest_report.print_problems(report.problems)
    if as_json:
        output.write_json(
            {**report._asdict(), "seconds": round(report.seconds, 3), "db": str(config.db)}
        )
    elif not quiet:
        output.write(ingest_report.summary(report))
    if problem_severity.has_failure(report.problems, strict=strict):
        return exit_status.INCOMPLETE
    return exit_status.OK
