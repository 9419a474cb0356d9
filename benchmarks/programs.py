"""Running journal and its peers, each with a home folder of its own, and timing them."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from journal.progress import Progress
from journal.semantic import model_files

PEERS = ("agentsview==0.46.1", "agsearch==0.2.0", "claude-code-to-sqlite==0.1.0")
JOURNAL = str(Path(sys.executable).parent / "journal")
INGEST = (JOURNAL, "ingest", "--quiet")


def install_peers(folder: Path) -> Path:
    """In a virtual environment apart from the project's. Returns where their commands are."""
    if not (folder / "bin" / "agsearch").exists():
        subprocess.run([sys.executable, "-m", "venv", str(folder)], check=True)
        subprocess.run([str(folder / "bin" / "pip"), "install", "--quiet", *PEERS], check=True)
    return folder.absolute() / "bin"


def install_model(folder: Path) -> Path:
    """Download the model once, so that no journal that is measured has to. Return its folder."""
    folder = folder.absolute() / "model"
    model_files.fetch(model_files.to_fetch(folder), folder, Progress())
    return folder


class Home:
    """A scratch home folder whose Claude Code history is `projects`."""

    def __init__(self, folder: Path, projects: Path) -> None:
        self.folder = folder
        self.projects = projects
        self.db = folder / "journal.db"
        self.environment = {
            "HOME": str(folder),
            "PATH": os.defpath,
            "LANG": "C.UTF-8",
            "JOURNAL_DB": str(self.db),
            "CLAUDE_PROJECTS_DIR": str(projects),
            "ORT_DISABLE_TELEMETRY": "1",
            "AGENTSVIEW_DATA_DIR": str(folder / "agentsview"),
            "AGENTSVIEW_NO_DAEMON": "1",
            "AGENTSVIEW_TELEMETRY_ENABLED": "0",
            "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
        }
        self.empty()

    def empty(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.folder / ".claude").mkdir(parents=True)
        (self.folder / ".claude" / "projects").symlink_to(self.projects)

    def stored_bytes(self) -> int:
        files = (Path(at, name) for at, _, names in os.walk(self.folder) for name in names)
        return sum(path.lstat().st_size for path in files)

    def start(self, *command: str, stdin: bytes = b"") -> subprocess.Popen[bytes]:
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            command,
            env=self.environment,
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
        )
        assert process.stdin
        with process.stdin:
            process.stdin.write(stdin)
        return process

    def output(self, *command: str) -> str:
        done = subprocess.run(
            command,
            env=self.environment,
            cwd=self.folder,
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )
        if done.returncode > 1:
            raise SystemExit(f"{command} failed: {done.stderr.decode()}")
        return done.stdout.decode(errors="replace")

    def seconds(
        self,
        *command: str,
        runs: int = 1,
        before: Callable[[], object] | None = None,
        stdin: bytes = b"",
    ) -> float:
        """The median wall time of the whole process, which must succeed."""
        times = []
        for _ in range(runs):
            if before:
                before()
            started = time.perf_counter()
            if status := self.start(*command, stdin=stdin).wait():
                raise SystemExit(f"{command} exited with {status}")
            times.append(time.perf_counter() - started)
        return statistics.median(times)

    def in_turns(self, commands: Sequence[Sequence[str]], rounds: int) -> list[float]:
        """The median time of each. A slow spell of the machine affects them all alike."""
        times = [[self.seconds(*command) for command in commands] for _ in range(rounds)]
        return list(map(statistics.median, zip(*times, strict=True)))

    def peak_bytes(self, *command: str) -> int:
        """The most resident memory that the process and its children held at once.

        Sampling slows the process, so no time is taken from this run. Shared pages count in each.
        """
        process, peak = self.start(*command), 0
        while process.poll() is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
            time.sleep(0.02)
        if process.returncode:
            raise SystemExit(f"{command} exited with {process.returncode}")
        return peak
