"""What `record.py` kept of each release."""

import json
import lzma
import tarfile
from pathlib import Path

from tests.driver import Journal

HERE = Path(__file__).parent


class Release:
    def __init__(self, folder):
        self.folder = folder
        self.said = json.loads((folder / "release.json").read_text())

    def unpack(self, name, path):
        """`name` is journal or backup."""
        path.parent.mkdir(exist_ok=True)
        path.touch(0o600)
        path.write_bytes(lzma.decompress((self.folder / f"{name}.db.xz").read_bytes()))
        if name == "journal":
            Path(f"{path}.lock").touch(0o600)
        return Journal(path)

    def unpack_sources(self, home):
        with tarfile.open(self.folder / "sources.tar.xz") as packed:
            packed.extractall(home, filter="data")
        return home / ".claude"


RELEASES = {path.parent.name: Release(path.parent) for path in sorted(HERE.glob("*/release.json"))}
FIRST = RELEASES["format-1"]
