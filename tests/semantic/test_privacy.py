"""With the model on, nothing leaves the machine and nothing is written elsewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.driver import COMMAND

_WRITES = r"O_WRONLY|O_RDWR|O_CREAT|^\d+ +(?:mkdir|rename|link|symlink|mknod|creat|truncate)"


@pytest.fixture
def traced(needs, real_path, tmp_path, monkeypatch):
    """Runs a command. Returns its calls to the network, and the paths that it wrote to."""
    if sys.platform != "linux":
        pytest.skip("needs strace")
    needs(strace := shutil.which("strace", path=real_path), "no strace")
    # The product has to set this itself.
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def run(*command):
        log = tmp_path / "calls.log"
        options = ["-f", "-qq", "-e", "trace=%network,%file", "-o", log]
        subprocess.run([strace, *options, *command], check=True, capture_output=True)
        calls = log.read_text().splitlines()
        network = [call for call in calls if re.match(r"\d+ +(socket|connect|bind)\(", call)]
        writes = [call for call in calls if re.search(_WRITES, call)]
        paths = {Path(path) for call in writes for path in re.findall('"([^"]+)"', call)}
        return network, paths - {Path(os.devnull)}

    return run


def test_the_trace_sees_a_socket_and_a_write(traced, tmp_path):
    script = f"import os, socket; socket.socket(); os.mkdir({str(tmp_path / 'a')!r})"

    network, written = traced(sys.executable, "-c", script)

    assert len(network) == 1 and written == {tmp_path / "a"}


def test_ingest_and_search_open_no_socket_and_write_only_beside_the_journal(new, enabled, traced):
    wanted = new().chat("the puppy dug under the fence again").save()

    for arguments in (["ingest"], ["search", "dog escaping garden"]):
        network, written = traced(*COMMAND, "--db", enabled.db, *arguments)

        assert network == []
        assert enabled.db in written
        assert all(path.is_relative_to(enabled.db.parent) for path in written), written
    assert enabled.found("dog escaping garden") == [wanted.id]


def test_telemetry_is_off_before_onnxruntime_is_imported(enabled, tmp_path, monkeypatch):
    (tmp_path / "onnxruntime.py").write_text(
        "import os\nraise OSError('saw ' + str(os.environ.get('ORT_DISABLE_TELEMETRY')))"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")

    assert "saw 1" in enabled.spawn("search", "password reset").err
