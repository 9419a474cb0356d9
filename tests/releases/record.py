"""Record a release, so that the tests hold every later one to it.

    python -m tests.releases.record COMMIT NAME

That commit's own code makes a journal and a backup, and says what its interface is. They go into
the folder NAME beside this file, and are never edited.
"""

import json
import lzma
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from hashlib import sha256
from pathlib import Path

HERE = Path(__file__).parent
# The journal remembers where it read its files, so the place is the same whoever records it.
HOME = Path("/tmp/journal-release")
_CRONTAB = """import os, sys
path = os.path.expanduser("~/crontab.txt")
if sys.argv[1] == "-": open(path, "w").write(sys.stdin.read())
elif os.path.exists(path): print(open(path).read(), end="")
"""


def _record(code, folder):
    """Runs with the release's `journal` package, in HOME."""
    import journal as package
    from tests.driver import Journal
    from tests.releases import history, interface

    assert Path(package.__file__).is_relative_to(code)
    journal, claude = Journal(HOME / "data/journal.db"), HOME / ".claude"
    history.live(claude, journal.ok)
    journal.ok("backup", "backup.db")
    for path in (journal.db, HOME / "backup.db"):
        (folder / f"{path.name}.xz").write_bytes(lzma.compress(path.read_bytes()))
    with tarfile.open(folder / "sources.tar.xz", "w:xz") as sources:
        sources.add(claude, ".claude", filter=lambda info: info.replace(deep=False, uname=""))

    journal.ok("hook", "install")
    hooks = json.loads((claude / "settings.json").read_text())
    installed = json.dumps({"cron": journal.ok("cron", "install"), "settings": hooks})
    installed = installed.replace(os.path.dirname(sys.executable), "$BIN").replace(
        str(HOME), "$HOME"
    )
    schema = (code / "docs/schema.md").read_text(encoding="utf-8")
    release = {
        "migrations": {
            path.name: sha256(path.read_bytes()).hexdigest()
            for path in sorted((code / "migrations").glob("*.sql"))
        },
        "installed": json.loads(installed),
        "columns": sorted(interface.documented_columns(schema)),
        **{ask.__name__: sorted(ask(journal)) for ask in interface.ASKED},
    }
    (folder / "release.json").write_text(json.dumps(release, indent=1) + "\n")


def main(commit, name):
    (HERE / name).mkdir()
    (HOME / "bin").mkdir(parents=True)
    try:
        (HOME / "bin/crontab").write_text(f"#!{sys.executable}\n{_CRONTAB}")
        (HOME / "bin/crontab").chmod(0o755)
        (HOME / "config.toml").write_text('machine = "laptop"')
        with tempfile.TemporaryDirectory() as code:
            packed = subprocess.check_output(["git", "archive", commit])
            subprocess.run(["tar", "-x", "--exclude=tests", "-C", code], input=packed, check=True)
            environment = {
                "HOME": str(HOME),
                "PATH": str(HOME / "bin"),
                "TZ": "UTC",
                "JOURNAL_CONFIG": str(HOME / "config.toml"),
                "PYTHONPATH": os.pathsep.join([code, str(HERE.parent.parent)]),
            }
            inside = [sys.executable, "-m", "tests.releases.record", "--in", code, HERE / name]
            subprocess.run(inside, env=environment, cwd=HOME, check=True)
    finally:
        shutil.rmtree(HOME)


if __name__ == "__main__":
    if sys.argv[1] == "--in":
        _record(*map(Path, sys.argv[2:]))
    else:
        main(*sys.argv[1:])
