"""`journal ingest`"""

from typing import Annotated

import typer

from journal.cli import options, output
from journal.cli.progress import Bar
from journal.config import Config, absolute
from journal.ingest import pipeline
from journal.store.problems import Problem
from journal.text import count

PROBLEMS_SHOWN = 20
_FAILING = (
    *("unreadable", "missing_source", "failed_session"),
    *("damaged_archive", "damaged_database", "unscrubbed"),
)
_FAILING_IF_STRICT = ("damaged_line", "unknown_type")

Paths = Annotated[
    list[str] | None,
    options.several(
        "[PATH]...", "A config folder, a projects folder, one project's folder or one transcript."
    ),
]


def ingest(
    config: Config,
    paths: Paths = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only new problems.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 1 on a new damaged line or unknown record type.")
    ] = False,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Make all derived tables again from the archive.")
    ] = False,
    as_json: options.Json = False,
) -> int:
    """Read what is new into the journal."""
    with Bar(is_wanted=not quiet) as bar:
        report = pipeline.ingest(
            config, [absolute(p) for p in paths or ()], rebuild=rebuild, progress=bar
        )
    warn(report.problems)
    if as_json:
        output.write_json(
            {**report._asdict(), "seconds": round(report.seconds, 3), "db": str(config.db)}
        )
    elif not quiet:
        output.write(summary(report))
    failing = _FAILING + _FAILING_IF_STRICT * strict
    return int(any(problem.kind in failing for problem in report.problems))


def warn(problems: list[Problem]) -> None:
    worst_first = sorted(problems, key=lambda p: (p.kind not in _FAILING, p.kind == "damaged_line"))
    for problem in worst_first[:PROBLEMS_SHOWN]:
        output.note(f"warning: {problem.message}", "yellow")
    if len(problems) > PROBLEMS_SHOWN:
        output.note(f"And {len(problems) - PROBLEMS_SHOWN:,} more: see `journal doctor`.", "yellow")


def summary(report: pipeline.Report) -> str:
    if report.files_read:
        size = (
            f"{report.bytes_read / 1e6:,.1f} MB"
            if report.bytes_read >= 1e5
            else f"{report.bytes_read:,} bytes"
        )
        done = f"Read {count(report.files_read, 'file')} ({size}) in {report.seconds:.1f} s."
    elif report.sessions_updated:
        done = f"Updated {count(report.sessions_updated, 'session')} in {report.seconds:.1f} s."
    else:
        done = "Nothing new."
    done += f" Excluded {count(report.files_excluded, 'file')}." * bool(report.files_excluded)
    return f"{done} {count(report.kept, 'session')} kept, {report.trivial:,} set aside as trivial."
