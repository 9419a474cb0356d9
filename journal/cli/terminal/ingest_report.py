"""The summary of an ingest, and the problems that it found."""

from journal.cli.terminal import output
from journal.ingest import pipeline, problem_severity
from journal.store.problems import Problem
from journal.text import count

PROBLEMS_SHOWN = 20


def print_problems(problems: list[Problem]) -> None:
    for problem in problem_severity.worst_first(problems)[:PROBLEMS_SHOWN]:
        output.warning(problem.message)
    if len(problems) > PROBLEMS_SHOWN:
        output.caution(f"And {len(problems) - PROBLEMS_SHOWN:,} more: see `journal doctor`.")


def summary(report: pipeline.Report) -> str:
    if report.bytes_read or (report.files_read and not report.sessions_updated):
        files = count(report.files_read, "file")
        done = f"Read {files} ({_size(report.bytes_read)}) in {report.seconds:.1f} s."
    elif report.sessions_updated:
        done = f"Updated {count(report.sessions_updated, 'session')} in {report.seconds:.1f} s."
    else:
        done = "Nothing new."
    if report.files_excluded:
        done += f" Excluded {count(report.files_excluded, 'file')}."
    return f"{done} {count(report.kept, 'session')} kept, {report.trivial:,} set aside as trivial."


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e5 else count(size, "byte")
