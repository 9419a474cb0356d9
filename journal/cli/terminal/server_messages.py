"""What `journal serve` and `journal demo` print."""

from pathlib import Path

from journal.cli.terminal import ingest_report, output
from journal.cli.terminal.progress_bar import ProgressBar
from journal.ingest import pipeline


class ServerMessages:
    """The terminal's `ServerObserver`."""

    def progress(self) -> ProgressBar:
        return ProgressBar()

    def on_first_ingest(self, report: pipeline.Report) -> None:
        ingest_report.print_problems(report.problems)
        output.note(ingest_report.summary(report), style=None)

    def on_later_ingest(self, report: pipeline.Report) -> None:
        ingest_report.print_problems(report.problems)

    def on_samples_built(self, journal: Path) -> None:
        output.note(f"These sessions are samples. To search them: journal search --db {journal} …")

    def on_real_sessions_found(self) -> None:
        output.caution(
            "This machine has real sessions. To see them instead of the samples, "
            "press Ctrl-C and run `journal serve --watch`."
        )

    def on_serving(self, directions: str) -> None:
        output.note(directions, style=None)

    def on_error(self, message: str) -> None:
        output.error(message)
