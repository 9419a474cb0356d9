"""Transcripts as Claude Code writes them."""

import base64
import json
import re
import uuid
from datetime import datetime, timedelta

MODEL = "claude-sonnet-4-5-20250929"
TEN_O_CLOCK = 1_772_445_600_000  # on 2026-03-02
LONG_REPLY = "Here is a thorough account of it. " * 7
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
)


def image(data=PNG, media_type="image/png"):
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}
    return {"type": "image", "source": source}


def text(words):
    return {"type": "text", "text": words}


def line(record):
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def folder_of(cwd):
    return re.sub("[^A-Za-z0-9]", "-", str(cwd))


class Transcript:
    """Each method adds records, ten seconds apart, and returns the transcript."""

    def __init__(
        self, projects, id, cwd="/x/app", folder=None, at="2026-03-02T10:00:00Z", **fields
    ):
        self.projects = projects
        self.id = id
        self.path = projects / (folder or folder_of(cwd)) / f"{id}.jsonl"
        self.records = []
        self.fields = {"sessionId": id, "cwd": str(cwd), "gitBranch": "main", **fields}
        self.now = datetime.fromisoformat(at)
        self.last_uuid = None

    def using(self, **fields):
        """Set fields, such as cwd, for the records from here on."""
        self.fields |= fields
        return self

    def at(self, moment):
        self.now = datetime.fromisoformat(moment)
        return self

    def note(self, type, **fields):
        """A bookkeeping record."""
        self.records.append({"type": type, **fields})
        return self

    def record(self, type, **fields):
        envelope = {"parentUuid": self.last_uuid, **self.fields}
        self.last_uuid = self._fresh()
        return self.note(type, **envelope | {"uuid": self.last_uuid, **self._tick(), **fields})

    def prompt(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def command(self, name, arguments=""):
        return self.prompt(
            f"<command-name>/{name}</command-name>\n<command-message>{name}</command-message>\n"
            f"<command-args>{arguments}</command-args>"
        )

    def reply(self, content=LONG_REPLY, id=None, model=MODEL, **usage):
        message = {
            "id": id or f"msg_{self._fresh()}",
            "role": "assistant",
            "model": model,
            "content": [text(content)] if isinstance(content, str) else content,
            "usage": {"input_tokens": 10, "output_tokens": 20, **usage},
        }
        return self.record("assistant", message=message)

    def thinking(self, words):
        return self.reply([{"type": "thinking", "thinking": words}])

    def call(self, name, input, id=None):
        self.last_call = id or f"toolu_{self._fresh()[:18]}"
        return self.reply(
            [{"type": "tool_use", "id": self.last_call, "name": name, "input": input}]
        )

    def result(self, output, id=None, is_error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": id or self.last_call, "content": output}
        return self.prompt([{**block, "is_error": is_error}], **fields)

    def tool(self, name, input, output="ok", id=None, **fields):
        return self.call(name, input, id).result(output, **fields)

    def bash(self, command, output="ok", **fields):
        return self.tool("Bash", {"command": command}, output, **fields)

    def edit(self, path, old="a\n", new="b\nc\n", **fields):
        change = {"file_path": str(path), "old_string": old, "new_string": new}
        return self.tool("Edit", change, **fields)

    def chat(self, opening="why is the build red today?"):
        """Enough not to be trivial."""
        return self.prompt(opening).reply().prompt("thanks").reply("Glad to help.")

    def enqueue(self, content):
        return self.note("queue-operation", operation="enqueue", content=content, **self._tick())

    def queued(self, prompt, **more):
        attachment = {"type": "queued_command", "prompt": prompt, "commandMode": "prompt", **more}
        return self.record("attachment", attachment=attachment)

    def title(self, words):
        return self.note("custom-title", customTitle=words)

    def subagent(self, agent_id="a1", below="subagents"):
        """A transcript of its own."""
        fields = {**self.fields, "isSidechain": True, "agentId": agent_id}
        agent = Transcript(self.projects, f"agent-{agent_id}@{self.id}", **fields)
        folder = self.path.with_suffix("") / below if below else self.path.parent
        agent.path, agent.now = folder / f"agent-{agent_id}.jsonl", self.now
        return agent

    def delegate(self, task, agent_id="a1", description="Look into it"):
        """Adds the call, and returns the subagent."""
        agent = self.subagent(agent_id).prompt(task)
        report = {"agentId": agent_id, "totalTokens": 1234, "totalDurationMs": 5000}
        self.tool("Agent", {"prompt": task, "description": description}, toolUseResult=report)
        return agent

    def fork(self, id):
        """Another session that starts with copies of these records."""
        other = Transcript(self.projects, id, **{**self.fields, "sessionId": id})
        other.records, other.now, other.last_uuid = [*self.records], self.now, self.last_uuid
        return other

    def side_file(self, name, data):
        path = self.path.with_suffix("") / "tool-results" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def bytes(self):
        return b"".join(map(line, self.records))

    def save(self, data=None):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(self.bytes() if data is None else data)
        return self

    def _fresh(self):
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{self.id} {len(self.records)} {self.now}"))

    def _tick(self):
        stamp = f"{self.now:%Y-%m-%dT%H:%M:%S}.000Z"
        self.now += timedelta(seconds=10)
        return {"timestamp": stamp}
