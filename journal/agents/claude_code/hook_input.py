"""What Claude Code tells a hook, and whether the transcript has caught up with that."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from journal import files
from journal.agents.claude_code import accounts, discovery, layout

# The events after which a reply is due, each with the key that names its transcript.
_REPLY_EVENTS = {
    "Stop": "transcript_path",
    "StopFailure": "transcript_path",
    "SubagentStop": "agent_transcript_path",
}
_TAIL_BYTES = 2**18


class HookInput:
    def __init__(self, data: bytes, sources: Sequence[Path]) -> None:
        event = json.loads(data)
        if not isinstance(event, dict):
            raise ValueError("its input is not a JSON object")
        self._fields = {key: value for key, value in event.items() if isinstance(value, str)}
        self._name = self._fields.get("hook_event_name", "")
        self._sources = sources
        self.ends_session = self._name == "SessionEnd"

    def transcripts(self) -> list[Path]:
        return [*self._files("transcript_path"), *self._files("agent_transcript_path")]

    def is_flushed(self) -> bool:
        if key := _REPLY_EVENTS.get(self._name):
            reply = self._fields.get("last_assistant_message", "")
            return all(_ends_with_reply(_tail(path), reply) for path in self._files(key))
        if self.ends_session:
            return not any(_awaits_reply(_tail(path)) for path in self._files("transcript_path"))
        return True

    def _named(self, key: str) -> Path | None:
        named = self._fields.get(key, "")
        is_transcript = named.endswith(layout.TRANSCRIPT_SUFFIX)
        return Path(files.as_on_disk(str(files.absolute(named)))) if is_transcript else None

    def _files(self, key: str) -> list[Path]:
        named = self._named(key)
        if named and os.path.isfile(named):
            return [named]
        # Reading a main transcript reads its subagents' too.
        return self._find_by_id(named) if key == "transcript_path" else []

    def _find_by_id(self, named: Path | None) -> list[Path]:
        """The path goes by the current directory, which may not be where the session began."""
        session_id = self._fields.get("session_id") or (named.stem if named else "")
        folders = [discovery.source_at(path).path for path in self._sources]
        if named and named.parent.parent.name == layout.PROJECTS_FOLDER:
            folders.insert(0, named.parent.parent)
        found = (accounts.transcripts_of(session_id, folder) for folder in folders)
        return next(filter(None, found), []) if session_id else []


def _tail(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0))
        return file.read()
    return b""


def _ends_with_reply(tail: bytes, reply: str) -> bool:
    """Is the last message the end of this reply? An empty `reply` stands for any."""
    if tail.rpartition(b"\n")[2]:
        return False
    kind, written = _last_message(tail)
    if kind != "assistant":
        return kind is None
    return bool(written) and (not reply or written.endswith(reply.strip()[-len(written) :]))


def _awaits_reply(tail: bytes) -> bool:
    """A person waits for this hook. After a command or an interrupt, nothing more is due."""
    kind, written = _last_message(tail)
    return bool(tail.rpartition(b"\n")[2]) or (
        kind == "user" and not written.startswith(("<", "["))
    )


def _last_message(tail: bytes) -> tuple[str | None, str]:
    """Return the type of the last message's record, and the text that it ends with."""
    for line in reversed(tail.split(b"\n")):
        with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
            record = json.loads(line)
            if record["type"] in ("user", "assistant"):
                content = record["message"]["content"]
                text = content if isinstance(content, str) else content[-1].get("text", "")
                return record["type"], text.strip()
    return None, ""
