"""`journal watch`"""

import signal
import threading
import time
from contextlib import suppress

from journal.cli import options
from journal.cli.terminal import ingest_report, output
from journal.config import Config
from journal.files import absolute
from journal.ingest import pipeline
from journal.text import count


def command(
    config: Config, paths: options.SourcePaths = None, quiet: options.Quiet = False
) -> None:
    """Keep ingesting as transcripts change, until stopped."""
    from journal.ingest.watcher import Watcher

    def print_report(report: pipeline.Report) -> None:
        ingest_report.print_problems(report.problems)
        if report.sessions_updated and not quiet:
            updated = count(report.sessions_updated, "session")
            output.note(f"{time.strftime('%H:%M:%S')}  {updated} updated")

    sources = [absolute(path) for path in paths or ()]
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        if not quiet:
            output.note(f"Watching {', '.join(map(str, sources or config.sources))}. Ctrl-C stops.")
        Watcher(config, sources, print_report, output.error).run(threading.Event())
