"""What one run of the hook costs on a very large session, beyond an ingest of nothing new."""

import json
import statistics
from pathlib import Path

from benchmarks import histories
from benchmarks.programs import INGEST, JOURNAL, Home
from benchmarks.reporting import report

_TEXT = "one more question"


def report_time(home: Home, transcript: Path) -> None:
    """`home` has a journal of the transcript already."""
    named = home.folder / ".claude/projects" / transcript.relative_to(home.projects)
    event = {"hook_event_name": "Stop", "transcript_path": str(named)}
    given = json.dumps(event | {"last_assistant_message": _TEXT}).encode()

    def add_turn() -> None:
        with transcript.open("ab") as out:
            out.write(histories.turn(transcript.stem, "/work/long", _TEXT))

    rounds = [
        (home.seconds(JOURNAL, "hook", before=add_turn, stdin=given), home.seconds(*INGEST))
        for _ in range(11)
    ]
    hook, idle = map(statistics.median, zip(*rounds, strict=True))
    add_turn()
    home.seconds(JOURNAL, "hook", stdin=given)
    if json.loads(home.output(*INGEST, "--json"))["files_read"]:
        raise SystemExit("The hook left its turn to the next ingest.")
    figure = f"{hook:.2f} s, {hook - idle:.2f} s more"
    report("one hook run, beside nothing new", figure, "0.3 s more", hook - idle <= 0.3)
