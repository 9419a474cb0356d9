"""`make check-install`: use journal away from the checkout, from a wheel and from a git URL.

Each is tried without the extras, and then with them. The git URL gives the last commit.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from journal import demo
from journal.progress import Progress
from journal.semantic import model_files

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = "claude-code-journal"
PAGES = {
    "/": "heatmap",
    "/-/journal/static/journal.css": "--accent",
    "/journal/recent_sessions": "Recent sessions",
}
MCP_GREETING = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "check-install", "version": "1"},
    },
}
# onnxruntime is published only as wheels, which come some months after a new Python.
NO_BUILD = "No matching distribution found for onnxruntime"


def _require(wanted: str, text: str) -> None:
    if wanted not in text:
        raise SystemExit(f"Expected {wanted!r} in:\n{text}")


class User:
    """An installed `journal`, and a home folder with the sample sessions as its history."""

    def __init__(self, journal: Path, home: Path, samples: Path) -> None:
        self.journal = journal
        self.home = home
        shutil.copytree(samples, home / ".claude" / "projects")

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [self.journal, *arguments],
            env={"HOME": str(self.home), "PATH": os.defpath},
            cwd=self.home,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def run(self, *arguments: str, status: int = 0) -> str:
        with self.start(*arguments) as process:
            output, _ = process.communicate()
        if process.returncode != status:
            command = " ".join(arguments)
            raise SystemExit(f"`journal {command}` exited with {process.returncode}:\n{output}")
        return output


def try_reading(user: User) -> None:
    _require("sessions kept", user.run("ingest"))
    _require("journal show", user.run("search", "test"))
    _require("shop-api", user.run("show", "last"))


def try_server(user: User, command: str) -> None:
    client = build_opener(ProxyHandler({}))
    with user.start(command, "--port=0", "--no-auth", "--no-open") as server:
        try:
            found = (re.search(r"http://[\d.:]+", said) for said in server.stdout or ())
            address = next(filter(None, found), None)
            if not address:
                raise SystemExit(f"`journal {command}` stopped before it gave an address.")
            for path, wanted in PAGES.items():
                with client.open(address[0] + path) as page:
                    _require(wanted, page.read().decode())
        finally:
            server.terminate()


def try_without_extras(user: User) -> None:
    try_server(user, "serve")
    try_server(user, "demo")
    _require("extra", user.run("mcp", status=2))
    _require("`semantic` extra", user.run("semantic", "enable", status=2))


def try_mcp(user: User) -> None:
    with user.start("mcp") as server:
        assert server.stdin and server.stdout
        # Its input stays open until it has answered, since it stops at the end of that.
        print(json.dumps(MCP_GREETING), file=server.stdin, flush=True)
        _require('"serverInfo"', server.stdout.readline())


def try_semantic(user: User, model: Path) -> None:
    model_files.fetch(model_files.to_fetch(model), model, Progress())
    _require("is on", user.run("semantic", "enable", "--model", str(model)))
    _require("found by meaning", user.run("search", "expired https"))


def install(venv: Path, url: str, extras: list[str]) -> list[str]:
    """Replace journal, and keep its dependencies. Return the extras that this Python can have."""
    pip = [str(venv / "bin/pip"), "--quiet"]
    subprocess.run([*pip, "uninstall", "--yes", PACKAGE], check=True, capture_output=True)
    name = f"{PACKAGE}[{','.join(extras)}]" if extras else PACKAGE
    done = subprocess.run([*pip, "install", f"{name} @ {url}"], capture_output=True, text=True)
    if done.returncode and "semantic" in extras and NO_BUILD in done.stderr:
        print("The semantic extra is not tried: onnxruntime has no build for this Python.")
        return install(venv, url, [extra for extra in extras if extra != "semantic"])
    if done.returncode:
        raise SystemExit(f"Could not install {name} from {url}:\n{done.stderr}")
    return extras


def check(python: str, scratch: Path) -> None:
    venv = scratch / "venv"
    subprocess.run([python, "-m", "venv", venv], check=True)
    subprocess.run([python, "--version"], check=True)
    build = [sys.executable, "-m", "build", "--outdir", str(scratch), str(ROOT)]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    # After a package's name, older releases of pip refuse a git URL that has no host.
    clone = ROOT.as_uri().replace("file://", "git+file://localhost", 1)
    urls = {"a wheel": next(scratch.glob("*.whl")).as_uri(), "git": clone}
    (samples,) = demo.build(scratch / "demo").sources
    model = Path(os.environ.get("JOURNAL_TEST_MODEL") or scratch / "model").absolute()
    # The plain installs go first, since they share the environment with the others.
    for extras in ([], ["mcp", "semantic"]):
        for source, url in urls.items():
            extras = install(venv, url, extras)
            user = User(venv / "bin/journal", Path(tempfile.mkdtemp(dir=scratch)), samples)
            try_reading(user)
            if not extras:
                try_without_extras(user)
            if "mcp" in extras:
                try_mcp(user)
            if "semantic" in extras:
                try_semantic(user, model)
            version = user.run("--version").strip()
            print(f"{version} works from {source}, with {' and '.join(extras) or 'no extras'}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the Python to install it for")
    python = parser.parse_args().python
    if not shutil.which(python):
        parser.error(f"there is no program {python}")
    # With the checkout on its path, pip would take what it finds there as installed.
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory(prefix="journal-install-") as folder:
        check(python, Path(folder))


if __name__ == "__main__":
    main()
