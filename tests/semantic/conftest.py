import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from journal.errors import ModelError
from journal.progress import Progress
from journal.semantic import encoder, model_files


@pytest.fixture(scope="session")
def model(pytestconfig, needs):
    """The folder of the real model. It is downloaded once, into pytest's cache."""
    folder = Path(os.environ.get("JOURNAL_TEST_MODEL") or pytestconfig.cache.mkdir("model"))
    try:
        encoder.require_libraries()
        model_files.fetch(model_files.to_fetch(folder), folder, Progress())
    except ModelError as error:
        needs(False, f"no model to run, from a download or JOURNAL_TEST_MODEL: {error}")
    return folder


@pytest.fixture
def own_model(model, tmp_path):
    """A copy that a test may harm."""
    return Path(shutil.copytree(model, tmp_path / "own-model"))


@pytest.fixture
def history(new, journal):
    """Sessions on subjects that are far apart."""
    openings = {
        "slow": "pytest takes forever now, please profile it and speed it up",
        "login": "users cannot sign in after the password reset",
        "colours": "make the sidebar darker and the buttons rounder",
        "money": "invoices are rounded wrongly when the currency is yen",
    }
    made = {
        name: new(at=f"2026-03-1{day}T10:00:00Z").chat(opening)
        for day, (name, opening) in enumerate(openings.items())
    }
    journal.ingest(*made.values())
    return SimpleNamespace(**made)


@pytest.fixture
def enabled(journal, history, own_model):
    journal.ok("semantic", "enable", "--model", own_model)
    return journal


@pytest.fixture
def hub(model, monkeypatch):
    """A mirror of the model's repository. `alter` changes what it sends, and None is a 404."""
    mirror = SimpleNamespace(asked=[], alter=lambda data: data)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mirror.asked.append(self.path)
            data = mirror.alter((model / self.path.rpartition("/")[2]).read_bytes())
            self.send_response(404 if data is None else 200)
            self.end_headers()
            self.wfile.write(data or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield mirror
        server.shutdown()
