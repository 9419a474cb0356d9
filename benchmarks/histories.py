"""Making histories of the sizes that are measured, from a folder of real transcripts."""

import json
import os
import random
import re
import shutil
import tarfile
import uuid
from collections import Counter
from datetime import datetime
from pathlib import Path

_ID = re.compile(
    rb"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:toolu|msg|req)_[A-Za-z0-9_]{4,})"
)
# After one of these marks, a word is neither a key of the JSON nor a part of an escape.
_WORD = re.compile(rb"(?<=[ (.=_-])[A-Za-z][A-Za-z0-9]{3,30}")
_ID_OR_WORD = re.compile(_ID.pattern + b"|" + _WORD.pattern)
_TIME = re.compile(rb'"timestamp":"(\d{4}-[\d-]{5}T[\d:.]{8,12}Z)"')
# A rare word is in no more files than this.
_RARE_FILES = 2
# Random parts of the corpus show that its vocabulary grows as its size to this power.
_GROWTH = 0.53
_SMALL_SUBAGENT_BYTES = 150_000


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
    def __init__(self, seed: int, words: dict[bytes, bytes] | None = None) -> None:
        self._random = random.Random(seed)
        self._fresh = words or {}

    def join(self, pieces: list[bytes]) -> bytes:
        """`pieces` are text in turns with ids and words."""
        renamed = pieces.copy()
        renamed[1::2] = [self._fresh.get(old) or self._make(old) for old in pieces[1::2]]
        return b"".join(renamed)

    def _make(self, old: bytes) -> bytes:
        prefix, underscore, rest = old.partition(b"_")
        if old.isalnum():
            new = old
        elif underscore:
            letters = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
            new = prefix + underscore + bytes(self._random.choices(letters, k=len(rest)))
        else:
            new = str(uuid.UUID(int=self._random.getrandbits(128), version=4)).encode()
        self._fresh[old] = new
        return new


class _FreshWords:
    """Respells rare words, so that each copy adds as many words as more real sessions would."""

    def __init__(self, transcripts: list[Path]) -> None:
        holders: Counter[bytes] = Counter()
        for path in transcripts:
            holders.update(set(_WORD.findall(path.read_bytes())))
        # A word of a folder's name stays, since a session's project goes by it.
        names = b" ".join(map(bytes, transcripts))
        self._all = len({word.lower() for word in holders})
        self._rare = sorted(w for w, n in holders.items() if n <= _RARE_FILES and w not in names)

    def for_copy(self, number: int) -> dict[bytes, bytes]:
        chance = random.Random(number)
        growth = (number + 1) ** _GROWTH - number**_GROWTH if number else 0
        chosen = chance.sample(self._rare, min(round(self._all * growth), len(self._rare)))
        return {word: word[:1] + bytes(chance.sample(word[1:], len(word) - 1)) for word in chosen}

    def split(self, data: bytes) -> list[bytes]:
        """Return text in turns with the ids and the rare words in it."""
        rare, pieces, end = set(self._rare), [], 0
        for found in _ID_OR_WORD.finditer(data):
            if found[1] or found[0] in rare:
                pieces += [data[end : found.start()], found[0]]
                end = found.end()
        return [*pieces, data[end:]]


def multiplied(projects: Path, target: Path, copies: int) -> Path:
    """Each copy has its own session, record, reply and tool call ids, and some words of its own.

    A file was last changed at the latest time in it, as a real one was.
    """
    paths = sorted(path for path in projects.rglob("*") if path.is_file())
    words = _FreshWords(paths)
    renamers = [_FreshIds(seed, words.for_copy(seed)) for seed in range(copies)]
    for path in paths:
        data = path.read_bytes()
        name, pieces = _ID.split(bytes(path.relative_to(projects))), words.split(data)
        latest = max(_TIME.findall(data), default=b"2025-01-01T00:00:00Z")
        changed = datetime.fromisoformat(latest.decode()).timestamp()
        for number, ids in enumerate(renamers):
            copy = target / ids.join(name).decode()
            if copy.exists():
                copy = copy.with_stem(f"{copy.stem}{number}")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(ids.join(pieces))
            os.utime(copy, (changed, changed))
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
            out.write(_in_session(data, session_id))
            if out.tell() >= size:
                break
    return transcript


def turn(session_id: str, cwd: str, text: str) -> bytes:
    """A prompt and its reply."""
    block = {"type": "text", "text": text}
    return _line(session_id, cwd, "user", block) + _line(session_id, cwd, "assistant", block)


def _line(session_id: str, cwd: str, role: str, block: object, **more: object) -> bytes:
    record = {
        "type": role,
        "uuid": str(uuid.uuid4()),
        "sessionId": session_id,
        "timestamp": "2026-09-01T10:00:00.000Z",
        "cwd": cwd,
        "message": {"role": role, "content": [block]},
    }
    return f"{json.dumps(record | more)}\n".encode()


def _in_session(data: bytes, session_id: str) -> bytes:
    return re.sub(rb'"sessionId":"[^"]*"', f'"sessionId":"{session_id}"'.encode(), data)


def many_subagents(projects: Path, target: Path, subagents: int) -> Path:
    """One session that started copies of the real subagents. Returns its transcript."""
    session_id = str(uuid.UUID(int=2, version=4))
    transcript = target / "-work-long" / f"{session_id}.jsonl"
    folder = transcript.with_suffix("") / "subagents"
    folder.mkdir(parents=True)
    samples = [_ID.split(path.read_bytes()) for path in sorted(projects.rglob("agent-*.jsonl"))]
    samples = [pieces for pieces in samples if sum(map(len, pieces)) < _SMALL_SUBAGENT_BYTES]
    lines = []
    for number in range(subagents):
        agent_id, call_id = f"a{number:016x}", f"toolu_{number:024d}"
        data = _FreshIds(number).join(samples[number % len(samples)])
        (folder / f"agent-{agent_id}.jsonl").write_bytes(_in_session(data, session_id))
        task = {"description": f"Part {number}", "prompt": f"Look into part {number}"}
        call = {"type": "tool_use", "id": call_id, "name": "Agent", "input": task}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": "Done."}
        lines += [
            turn(session_id, "/work/long", f"now do part {number}"),
            _line(session_id, "/work/long", "assistant", call),
            _line(session_id, "/work/long", "user", result, toolUseResult={"agentId": agent_id}),
        ]
    transcript.write_bytes(b"".join(lines))
    return transcript


def many_small_files(target: Path, files: int) -> Path:
    for number in range(files):
        project, session_id = f"project{number % 200}", str(uuid.UUID(int=number, version=4))
        path = target / f"-work-{project}" / f"{session_id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(turn(session_id, f"/work/{project}", f"question number {number}"))
    return target
