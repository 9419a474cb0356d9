import os
import shutil
import sys
import tarfile
import time
from contextlib import ExitStack
from itertools import count

import pytest

pytest.register_assert_rewrite("tests.driver")

from journal.store import migrations  # noqa: E402
from tests.builder import TEN_O_CLOCK, Transcript, line  # noqa: E402
from tests.driver import CORPUS, ROOT, Journal  # noqa: E402
from tests.repositories import Repo  # noqa: E402
from tests.web.server import serving  # noqa: E402

_UNSET = (
    "CLAUDE_",
    "XDG_",
    *("CODEX_", "GEMINI_", "OPENCODE_", "COPILOT_", "PI_CODING_", "CURSOR_"),
    "NO_COLOR",
    "COLUMNS",
    "PAGER",
    "LESS",
    "BROWSER",
    "DISPLAY",
    "WAYLAND",
    "PYTHONUNBUFFERED",
)
_OURS = ("JOURNAL_DB", "JOURNAL_CONFIG", "JOURNAL_TOKEN")


def _isolate(patch, home):
    for name in [name for name in os.environ if name.startswith(_UNSET) or name in _OURS]:
        patch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        patch.setenv(name, str(home))
    # Only the stand-ins that a test puts there can be run: never the machine's crontab or claude.
    (home / "bin").mkdir()
    patch.setenv("PATH", str(home / "bin"))
    patch.setenv("JOURNAL_CONFIG", str(home / "config.toml"))
    patch.setenv("JOURNAL_DEBUG", "1")
    patch.chdir(home)


@pytest.fixture(scope="session", autouse=True)
def real_path(tmp_path_factory):
    """Fixtures that outlive a test get a scratch home too. Gives the PATH that was taken away."""
    path = os.environ.get("PATH", "")
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch, tmp_path_factory.mktemp("home"))
        yield path


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, time_zone):
    (tmp_path / "home").mkdir()
    _isolate(monkeypatch, tmp_path / "home")
    time_zone("UTC")
    return tmp_path / "home"


@pytest.fixture
def time_zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        getattr(time, "tzset", lambda: None)()

    return move_to


@pytest.fixture
def projects(home):
    (home / ".claude/projects").mkdir(parents=True)
    return home / ".claude/projects"


@pytest.fixture
def new(projects):
    """Makes transcripts. Their ids start 00000001, 00000002 and so on."""
    numbers = count(1)

    def make(id=None, **options):
        id = id or f"{next(numbers):08d}-0000-4000-8000-000000000000"
        return Transcript(projects, id, **options)

    return make


@pytest.fixture
def transcript(new):
    return new()


@pytest.fixture
def journal(tmp_path, projects):
    return Journal(tmp_path / "data/journal.db")


@pytest.fixture
def other(tmp_path, projects):
    return Journal(tmp_path / "other/journal.db")


@pytest.fixture
def configure(home):
    return lambda text: (home / "config.toml").write_text(text, encoding="utf-8")


@pytest.fixture
def typed(home, projects):
    def add(text, session=None, project="/x/app", at=TEN_O_CLOCK, **more):
        named = {"sessionId": session} if session else {}
        with (home / ".claude/history.jsonl").open("ab") as file:
            file.write(
                line({"display": text, "timestamp": at, "project": project, **named, **more})
            )

    return add


@pytest.fixture
def later_release(tmp_path, monkeypatch):
    """Gives the package one more migration."""

    def add(sql):
        shutil.copytree(ROOT / "migrations", tmp_path / "migrations", dirs_exist_ok=True)
        (tmp_path / "migrations/9000_more.sql").write_text(sql)
        monkeypatch.setattr(migrations, "bundled", lambda name: tmp_path / name)

    return add


@pytest.fixture
def stand_in(home):
    """Puts a Python script on PATH under a program's name."""

    def install(name, script):
        path = home / "bin" / name
        path.write_text(f"#!{sys.executable}\nimport json, os, sys\n{script}\n")
        path.chmod(0o755)

    return install


@pytest.fixture
def git(home, real_path, needs):
    """Puts the real git on PATH."""
    program = shutil.which("git", path=real_path)
    needs(program, "git is not installed")
    (home / "bin/git").symlink_to(program)
    return home / "bin/git"


@pytest.fixture
def repo(git, home, monkeypatch):
    """A repository with one old commit, as the current directory."""
    made = Repo(home / "code/shop").put("README.md", "# Shop\n")
    made.commit("Start", at="2026-01-05T09:00:00Z")
    monkeypatch.chdir(made.path)
    return made


@pytest.fixture
def crontab(stand_in, home):
    path = home / "crontab.txt"
    stand_in(
        "crontab",
        f"path = {str(path)!r}\n"
        "if sys.argv[1] == '-': open(path, 'w').write(sys.stdin.read())\n"
        "elif os.path.exists(path): print(open(path).read(), end='')\n"
        "else: sys.exit('no crontab for you')",
    )
    return path


@pytest.fixture(scope="session")
def needs():
    """Skips for want of something, unless CI has promised that nothing is wanting."""

    def need(is_there, reason):
        if not is_there:
            (pytest.fail if os.environ.get("JOURNAL_TEST_STRICT") else pytest.skip)(reason)

    return need


@pytest.fixture(scope="session")
def corpus_projects(tmp_path_factory, needs):
    needs(CORPUS.is_file(), "no corpus of real transcripts: set JOURNAL_TEST_CORPUS")
    folder = tmp_path_factory.mktemp("corpus")
    with tarfile.open(CORPUS) as packed:
        packed.extractall(folder, filter="data")
    return folder / "projects"


@pytest.fixture(scope="session")
def corpus(corpus_projects, tmp_path_factory):
    """The real transcripts' journal. Tests only read it."""
    journal = Journal(tmp_path_factory.mktemp("corpus-journal") / "journal.db")
    assert journal.spawn("ingest", corpus_projects).status == 0
    return journal


@pytest.fixture
def serve():
    """Starts `journal serve`, and returns a client that has the token."""
    with ExitStack() as stack:
        yield lambda journal, *options, **more: stack.enter_context(
            serving(journal, *options, **more)
        )
