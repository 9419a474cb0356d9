"""Running the real command line against a real journal, and looking at what it stored."""

import ctypes
import io
import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

import pytest
import zstandard

from journal import cli

ROOT = Path(__file__).parent.parent
CORPUS = Path(os.environ.get("JOURNAL_TEST_CORPUS") or ROOT.parent / "shared/corpus/real.tar.xz")
COMMAND = [sys.executable, "-m", "journal"]
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")

# Every derived row, without the integer ids that a rebuild may change.
_OWN = "sessions.id AS owner"
_COMPARED = {
    "sessions": """SELECT *, (SELECT path || name FROM projects WHERE id = project_id) AS project
        FROM sessions""",
    "files": "SELECT files.*, position FROM files JOIN tool_calls USING (id)",
    "patch_files": "SELECT it.*, position FROM patch_files it JOIN tool_calls USING (id)",
    "subagent_calls": "SELECT it.*, position FROM subagent_calls it JOIN tool_calls USING (id)",
    "planning_calls": "SELECT it.*, position FROM planning_calls it JOIN tool_calls USING (id)",
    "activity": f"SELECT it.*, {_OWN} FROM activity it LEFT JOIN sessions ON number = session",
    "spending": f"SELECT it.*, {_OWN} FROM spending it LEFT JOIN sessions ON number = session",
    "topics": "SELECT *, id % 100000000 AS position FROM topics",
    "passages": f"""SELECT source, iif(source = 'sessions', 0, row_id % 100000000) AS position,
        text_key, {_OWN} FROM passages LEFT JOIN sessions ON number = session""",
    **{
        table: f"SELECT * FROM {table}"
        for table in """projects messages tool_calls usage documents turns commits pull_requests
            images secrets record_types damaged_lines session_labels branch_changes""".split()
    },
}
_INTEGER_IDS = ("id", "number", "project_id", "session")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status in (0, 1) and self.out, self
        return json.loads(self.out)


def wait_until(test, seconds=60):
    """The limit only keeps a failure from hanging. It is no measure of speed."""
    deadline = time.monotonic() + seconds
    while not (found := test()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found


def marked(result):
    """What a search result highlights in its first hit."""
    hit = result["hits"][0]
    return [hit["snippet"][start:end] for start, end in hit["highlights"]]


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def bound_by_permissions():
    """For `preexec_fn`. Root reads anything unless it gives up two capabilities."""
    for capability in (1, 2) if os.geteuid() == 0 else ():
        assert ctypes.CDLL(None).prctl(24, capability, 0, 0, 0) == 0


def memory_limit(megabytes):
    """For `preexec_fn`."""
    import resource

    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 10**6,) * 2)


def heed_ctrl_c():
    """For `preexec_fn`. Tests that run in the background would pass on that it is ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def file_size_limit(size):
    """For `preexec_fn`. To SQLite, this is a full disk."""
    import resource

    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class Journal:
    def __init__(self, db):
        self.db = db

    def _arguments(self, arguments):
        return ["--db", str(self.db), *map(str, arguments)]

    def run(self, *arguments, stdin=""):
        """In this process, which is quicker."""
        streams = {
            name: io.TextIOWrapper(io.BytesIO(stdin.encode() * (name == "stdin")), "utf-8")
            for name in ("stdin", "stdout", "stderr")
        }
        with (
            mock.patch.multiple(sys, argv=["journal", *map(str, arguments)], **streams),
            mock.patch.object(sys, "unraisablehook", sys.unraisablehook),
            mock.patch.dict(os.environ, JOURNAL_DB=str(self.db)),
            pytest.raises(SystemExit) as ended,
        ):
            cli.main()
        texts = [streams[name].detach().getvalue().decode() for name in ("stdout", "stderr")]
        return Outcome(ended.value.code, *texts)

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*COMMAND, *self._arguments(arguments)]
        return subprocess.Popen(command, **{**pipes, "encoding": "utf-8", **options})

    def spawn(self, *arguments, stdin="", **options):
        """In a process of its own."""
        with self.start(*arguments, **options) as process:
            try:
                out, err = process.communicate(stdin, timeout=300)
            finally:
                process.kill()
        return Outcome(process.returncode, out, err)

    def on_a_terminal(self, *arguments):
        """Returns all that it printed."""
        ours, theirs = os.openpty()
        with self.start(*arguments, stdout=theirs, stderr=theirs):
            os.close(theirs)
            printed = b""
            with suppress(OSError):
                while more := os.read(ours, 65536):
                    printed += more
        os.close(ours)
        return printed.decode()

    def ok(self, *arguments, **options):
        outcome = self.run(*arguments, **options)
        assert outcome.status == 0, outcome
        return outcome.out

    def json(self, command, *arguments):
        return self.run(command, "--json", *arguments).json()

    def refuses(self, *arguments, status=2):
        """Returns the error, which must be short and come alone."""
        outcome = self.run(*arguments)
        assert (outcome.status, outcome.out) == (status, ""), outcome
        assert 1 <= len(outcome.err.splitlines()) <= 2, outcome
        return outcome.err

    def ingest(self, *transcripts):
        for transcript in transcripts:
            transcript.save()
        self.ok("ingest")
        return self

    def hook(self, transcript):
        """As when Claude Code ends a turn of it."""
        event = json.dumps({"transcript_path": str(transcript.save().path)})
        assert self.run("hook", stdin=event) == (0, "", "")
        return self

    def restored(self, transcript):
        """The bytes that `restore` gives for its transcript."""
        with tempfile.TemporaryDirectory() as folder:
            return Path(self.json("restore", transcript.id, "--to", folder)[0]["path"]).read_bytes()

    def checks(self, *options):
        return {check["name"]: check for check in self.json("doctor", *options)["checks"]}

    def found(self, *query):
        return [result["session_id"] for result in self.json("search", *query)["results"]]

    def listed(self, *arguments):
        return [session["id"] for session in self.json("list", 1000, *arguments)]

    def rows(self, sql, *values):
        with closing(sqlite3.connect(self.db, timeout=60)) as db, db:
            return db.execute(sql, values).fetchall()

    def column(self, sql, *values):
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql, *values):
        (only,) = self.column(sql, *values)
        return only

    def messages(self):
        return self.rows("SELECT kind, text FROM messages ORDER BY session_id, position")

    def prompts(self):
        return [text for kind, text in self.messages() if kind == "prompt"]

    def session(self, transcript):
        with closing(sqlite3.connect(self.db)) as db:
            db.row_factory = sqlite3.Row
            row = db.execute(
                """SELECT sessions.*, path AS project, name AS project_name
                FROM sessions JOIN projects ON projects.id = project_id WHERE sessions.id = ?""",
                [getattr(transcript, "id", transcript)],
            ).fetchone()
        return SimpleNamespace(**row)

    def only_session(self):
        return self.session(self.value("SELECT id FROM sessions"))

    def derived_rows(self, without=()):
        tables = {}
        with closing(sqlite3.connect(self.db)) as db:
            for table, sql in _COMPARED.items():
                cursor = db.execute(sql)
                names = [column[0] for column in cursor.description]
                tables[table] = [
                    {
                        name: value
                        for name, value in zip(names, row, strict=True)
                        if name not in without
                        and not (name in _INTEGER_IDS and isinstance(value, int))
                    }
                    for row in cursor
                ]
        return tables

    def derived(self, without=()):
        return {name: sorted(map(repr, rows)) for name, rows in self.derived_rows(without).items()}

    def assert_sound(self):
        checks = self.json("doctor", "--deep")["checks"]
        assert [(check["name"], check["status"]) for check in checks[-3:]] == [
            ("sqlite", "ok"),
            ("search indexes", "ok"),
            ("archive checksums", "ok"),
        ], checks[-3:]

    def bytes_on_disk(self):
        return b"".join(path.read_bytes() for path in self.db.parent.glob(f"{self.db.name}*"))

    def everything_held(self):
        """The files' bytes, and what the archive holds once unpacked."""
        chunks = self.column("SELECT data FROM archive_chunks")
        return self.bytes_on_disk() + b"".join(map(zstandard.decompress, chunks))
