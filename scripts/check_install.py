"""`make check-install`: use journal away from the checkout, from a wheel and from a git URL."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from journal import demo

ROOT = Path(__file__).parent.parent
PAGES = {
    "/": "heatmap",
    "/-/journal/static/journal.css": "--accent",
    "/journal/recent_sessions": "Recent sessions",
}


def _require(wanted: str, text: str) -> None:
    if wanted not in text:
        raise SystemExit(f"Expected {wanted!r} in:\n{text}")


def try_out(journal: Path, home: Path) -> None:
    """Run an installed `journal`, with the sample sessions in place of a user's history."""
    (samples,) = demo.build(home / "demo").sources
    shutil.copytree(samples, home / ".claude" / "projects")
    bare = {"HOME": str(home), "PATH": os.defpath}

    def run(*arguments: str) -> str:
        return subprocess.check_output([journal, *arguments], env=bare, cwd=home, text=True)

    _require("sessions kept", run("ingest"))
    _require("journal show", run("search", "test"))
    client = build_opener(ProxyHandler({}))
    for command in ("serve", "demo"):
        line = [str(journal), command, "--port=0", "--no-auth", "--no-open"]
        with subprocess.Popen(
            line, env=bare, cwd=home, text=True, stderr=subprocess.PIPE
        ) as server:
            try:
                found = (re.search(r"http://[\d.:]+", said) for said in server.stderr or ())
                address = next(filter(None, found))[0]
                for path, wanted in PAGES.items():
                    _require(wanted, client.open(address + path).read().decode())
            finally:
                server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="journal-install-") as folder:
        scratch = Path(folder)
        build = [sys.executable, "-m", "build", "--outdir", folder, str(ROOT)]
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
        subprocess.run([sys.executable, "-m", "venv", scratch / "venv"], check=True)
        pip = [str(scratch / "venv/bin/pip"), "--quiet"]
        ways = {"wheel": str(next(scratch.glob("*.whl"))), "git": f"git+{ROOT.as_uri()}"}
        for name, source in ways.items():
            subprocess.run([*pip, "install", source], check=True)
            try_out(scratch / "venv/bin/journal", scratch / name)
            subprocess.run([*pip, "uninstall", "--yes", "claude-code-journal"], check=True)
            print(f"Installed from {name}: ingest, search, serve and demo work.")


if __name__ == "__main__":
    main()
