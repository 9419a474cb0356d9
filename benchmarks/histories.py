"""Making histories of the sizes that are measured, from a folder of real transcripts."""

import json
import random
import re
import shutil
import tarfile
import uuid
from pathlib import Path

_ID = re.compile(
    rb"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:toolu|msg|req)_[A-Za-z0-9_]{4,})"
)


def projects_folder(corpus: Path, scratch: Path) -> Path:
    """A copy to work on. `corpus` is a projects folder, or a folder or tar that holds one."""
    archive = corpus if corpus.is_file() else next(corpus.glob("*.tar.*"), None)
    if archive:
        with tarfile.open(archive) as packed:
            packed.extractall(scratch / "corpus", filter="data")
    else:
        source = corpus / "projects" if (corpus / "projects").is_dir() else corpus
        shutil.copytree(source, scratch / "corpus" / "projects")
    return scratch / "corpus" / "projects"


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


class _FreshIds:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._fresh: dict[bytes, bytes] = {}

    def join(self, pieces: list[bytes]) -> bytes:
        """`pieces` are text and ids in turn."""
        renamed = pieces.copy()
        renamed[1::2] = [self._fresh.get(old) or self._make(old) for old in pieces[1::2]]
        return b"".join(renamed)

    def _make(self, old: bytes) -> bytes:
        prefix, underscore, rest = old.partition(b"_")
        if underscore:
            letters = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
            new = prefix + underscore + bytes(self._random.choices(letters, k=len(rest)))
        else:
            new = str(uuid.UUID(int=self._random.getrandbits(128), version=4)).encode()
        self._fresh[old] = new
        return new


def multiplied(projects: Path, target: Path, copies: int) -> Path:
    """Each copy has its own session, record, reply and tool call ids."""
    renamers = [_FreshIds(seed) for seed in range(copies)]
    for path in sorted(path for path in projects.rglob("*") if path.is_file()):
        name, pieces = _ID.split(bytes(path.relative_to(projects))), _ID.split(path.read_bytes())
        for number, ids in enumerate(renamers):
            copy = target / ids.join(name).decode()
            if copy.exists():
                copy = copy.with_stem(f"{copy.stem}{number}")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(ids.join(pieces))
    return target


def one_long_session(projects: Path, target: Path, size: int) -> Path:
    """Real main sessions, one after another under one id. Returns the transcript."""
    session_id = str(uuid.UUID(int=1, version=4))
    transcript = target / "-work-long" / f"{session_id}.jsonl"
    transcript.parent.mkdir(parents=True)
    mains = sorted(p for p in projects.glob("*/*.jsonl") if not p.name.startswith("agent-"))
    with transcript.open("wb") as out:
        for seed in range(10**6):
            data = mains[seed % len(mains)].read_bytes().rstrip(b"\n") + b"\n"
            data = _FreshIds(seed).join(_ID.split(data))
            out.write(re.sub(rb'"sessionId":"[^"]*"', f'"sessionId":"{session_id}"'.encode(), data))
            if out.tell() >= size:
                break
    return transcript


def turn(session_id: str, cwd: str, text: str) -> bytes:
    """A prompt and its reply."""
    lines = []
    for role in ("user", "assistant"):
        message = {"role": role, "content": [{"type": "text", "text": text}]}
        record = {
            "type": role,
            "uuid": str(uuid.uuid4()),
            "sessionId": session_id,
            "timestamp": "2026-09-01T10:00:00.000Z",
            "cwd": cwd,
            "message": message,
        }
        lines.append(json.dumps(record) + "\n")
    return "".join(lines).encode()


def many_small_files(target: Path, files: int) -> Path:
    for number in range(files):
        project, session_id = f"project{number % 200}", str(uuid.UUID(int=number, version=4))
        path = target / f"-work-{project}" / f"{session_id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(turn(session_id, f"/work/{project}", f"question number {number}"))
    return target
