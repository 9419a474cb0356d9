"""Writing invented sessions as each of the other agents would, behind one interface.

Every reply takes 100 fresh tokens and 50 from the cache, and gives 10.
"""

import copy
import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

START_MS = 1_772_445_600_000  # 2026-03-02 at ten


def stamp(ms):
    return datetime.fromtimestamp(ms / 1000, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def timed_id(ms, number):
    """A UUID of version 7."""
    return f"{ms >> 16:08x}-{ms & 0xFFFF:04x}-7000-8000-{number:012x}"


def patch(*sections):
    return "\n".join(["*** Begin Patch", *sections, "*** End Patch"])


def update(path, old, new):
    return f"*** Update File: {path}\n@@\n-{old}\n+{new}"


class Writer:
    def __init__(self, number=1, cwd="/x/app", at=None, home=None, **options):
        self.number, self.cwd = number, str(cwd)
        self.home = home or Path.home() / self.usual_home
        self.ms = self.started = at or START_MS + number * 10_000
        self.own_id = self.make_id()
        self.lines, self.made = [], 0
        self.begin(**options)

    def make_id(self):
        return timed_id(self.ms, self.number)

    @property
    def id(self):
        return f"{self.agent}-{self.own_id}"

    @property
    def now(self):
        return stamp(self.ms)

    def tick(self):
        self.ms += 2000
        return self.now

    def fresh_id(self):
        self.made += 1
        return f"{self.number:08x}-0000-4000-8000-{self.made:012x}"

    def chat(self, asked="Why does the basket leak connections?"):
        self.prompt(asked).reply("It returns early and keeps the connection. " * 6)
        return self.prompt("Then mend it").reply("Mended.")

    def finish(self):
        return self

    def bytes(self):
        return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in self.lines).encode()

    @property
    def size(self):
        return len(self.bytes())

    def save(self, cut=None):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(self.bytes()[:cut])
        return self

    def delete(self):
        self.path.unlink()

    def later(self, number, **options):
        return type(self)(number, self.cwd, at=self.ms + 60_000, home=self.home, **options)


class Codex(Writer):
    agent, usual_home = "codex", ".codex"

    def begin(self, turn_ids=True, paginated=False, **header):
        self.turn_ids, self.paginated, self.replies = turn_ids, paginated, 0
        git = {"branch": "main"}
        self.add("session_meta", id=self.own_id, cwd=self.cwd, git=git, **header)

    @property
    def path(self):
        name = f"rollout-2026-03-02T10-00-00-{self.own_id}.jsonl"
        return self.home / "sessions/2026/03/02" / name

    def add(self, kind, /, **payload):
        self.lines.append({"timestamp": self.now, "type": kind, "payload": payload})
        return self

    def event(self, kind, /, **payload):
        return self.add("event_msg", type=kind, **payload)

    def item(self, kind, /, **payload):
        return self.add("response_item", type=kind, **payload)

    def injected(self, text):
        return self.item("message", role="user", content=[{"type": "input_text", "text": text}])

    def prompt(self, text):
        self.tick()
        if self.turn_ids:
            self.event("task_started", turn_id=timed_id(self.ms, self.number))
        self.add("turn_context", cwd=self.cwd, model="gpt-5").injected(text)
        if self.paginated:
            item = {"type": "UserMessage", "content": [{"type": "text", "text": text}]}
            return self.event("item_completed", item=item)
        return self.event("user_message", message=text)

    def reply(self, text):
        self.tick()
        self.event("agent_message", message=text)
        self.item("message", role="assistant", content=[{"type": "output_text", "text": text}])
        self.replies += 1
        return self.count().count()

    def count(self):
        last = {"input_tokens": 150, "cached_input_tokens": 50, "output_tokens": 10}
        total = {name: tokens * self.replies for name, tokens in last.items()}
        info = {"total_token_usage": total, "last_token_usage": last}
        return self.event("token_count", info=info)

    def call(self, name, given, output):
        self.tick()
        call_id = self.fresh_id()
        if isinstance(given, str):
            self.item("custom_tool_call", name=name, input=given, call_id=call_id)
        else:
            self.item("function_call", name=name, arguments=json.dumps(given), call_id=call_id)
        return self.item("function_call_output", call_id=call_id, output=output)

    def run(self, command, output="", code=0):
        return self.call("exec_command", {"cmd": command}, self.result(output, code))

    @staticmethod
    def result(output, code=None):
        state = "running with session ID 7" if code is None else f"exited with code {code}"
        return f"Chunk ID: a1\nWall time: 0.1 seconds\nProcess {state}\nOutput:\n{output}"

    def script(self, source, *printed):
        texts = ["Script completed\nWall time 0.1 seconds\nOutput:\n", *printed]
        return self.call("exec", source, [{"type": "input_text", "text": text} for text in texts])

    def edit(self, path, old, new):
        return self.call("apply_patch", patch(update(path, old, new)), "Success. Updated it")

    def fork(self, number, **header):
        fork = self.later(number, turn_ids=self.turn_ids, forked_from_id=self.own_id, **header)
        fork.lines += [{**line, "timestamp": fork.now} for line in self.lines]
        fork.replies = self.replies
        return fork

    def as_parent(self, depth=1):
        return {"subagent": {"thread_spawn": {"parent_thread_id": self.own_id, "depth": depth}}}


class Gemini(Writer):
    agent, usual_home = "gemini", ".gemini"
    folder = "app"

    def make_id(self):
        return f"{self.number:08x}-1111-4000-8000-000000000000"

    def begin(self, kind="main"):
        self.lines.append({"sessionId": self.own_id, "startTime": self.now, "kind": kind})

    @property
    def path(self):
        name = f"session-2026-03-02T10-00-{self.own_id[:8]}.jsonl"
        return self.home / "tmp" / self.folder / "chats" / name

    def save(self, cut=None):
        super().save(cut)
        (self.home / "tmp" / self.folder / ".project_root").write_text(self.cwd)
        return self

    def document(self):
        """The same session, as versions before 0.39 wrote it."""
        messages = list({line["id"]: line for line in self.lines if "id" in line}.values())
        return json.dumps({**self.lines[0], "messages": messages}, indent=2)

    def message(self, kind, content, **more):
        fields = {"id": self.fresh_id(), "timestamp": self.tick(), "type": kind}
        self.lines += [{**fields, "content": content, **more}]
        return self

    def prompt(self, text):
        return self.message("user", [{"text": text}])

    def reply(self, text):
        tokens = {"input": 150, "cached": 50, "output": 4, "thoughts": 6, "tool": 0}
        self.message("gemini", text, model="gemini-2.5-pro", tokens=tokens)
        self.lines += [self.lines[-1], {"$set": {"lastUpdated": self.now}}]
        return self

    def call(self, name, given, output, status="success", **more):
        result = [{"functionResponse": {"response": {"output": output}}}]
        call = {"id": self.fresh_id(), "name": name, "args": given, "status": status, **more}
        self.message("gemini", "")
        self.lines.append({**self.lines[-1], "toolCalls": [{**call, "result": result}]})
        return self.message("user", result)

    def run(self, command, output="", code=0):
        ending = f"\nExit Code: {code}" * bool(code) + "\nProcess Group PGID: 9"
        return self.call("run_shell_command", {"command": command}, output + ending)

    def edit(self, path, old, new):
        given = {"file_path": str(path), "old_string": old, "new_string": new}
        return self.call("replace", given, "Successfully modified file")

    def fork(self, number):
        fork = self.later(number)
        fork.lines += self.lines[1:]
        return fork


class Copilot(Writer):
    agent, usual_home = "copilot", ".copilot"
    make_id = Gemini.make_id

    def begin(self):
        self.replies, self.subagent = 0, {}
        context = {"cwd": self.cwd, "branch": "main"}
        self.add("session.start", sessionId=self.own_id, context=context)

    @property
    def path(self):
        return self.home / "session-state" / self.own_id / "events.jsonl"

    def add(self, kind, /, **data):
        fields = {"id": self.fresh_id(), "timestamp": self.tick(), **self.subagent}
        self.lines.append({"type": kind, "data": data, **fields})
        return self

    def prompt(self, text):
        return self.add("user.message", content=text, transformedContent=f"<now/>{text}")

    def reply(self, text):
        self.replies += 1
        return self.add("assistant.message", content=text, model="gpt-5", outputTokens=10)

    def finish(self, scale=1):
        used = {"inputTokens": 150 * scale, "cacheReadTokens": 50, "outputTokens": 10}
        totals = {name: tokens * self.replies for name, tokens in used.items()}
        return self.add("session.shutdown", modelMetrics={"gpt-5": {"usage": totals}})

    def call(self, name, given, output, meanwhile=lambda call_id: None):
        call_id = self.fresh_id()
        self.add("tool.execution_start", toolCallId=call_id, toolName=name, arguments=given)
        meanwhile(call_id)
        result = {"content": output}
        return self.add("tool.execution_complete", toolCallId=call_id, success=True, result=result)

    def run(self, command, output="", code=0):
        ending = f"\n<shellId: 0 completed with exit code {code}>"
        return self.call("bash", {"command": command}, output + ending)

    def edit(self, path, old, new):
        return self.call("edit", {"path": str(path), "old_str": old, "new_str": new}, "Done")

    def delegate(self, task):
        def work(call_id):
            self.subagent = {"agentId": call_id}
            self.add("subagent.started", toolCallId=call_id)
            self.add("user.message", content=task, source="agent-1").run("ls").reply("Looked")
            self.subagent = {}

        return self.call("task", {"prompt": task, "description": "Look around"}, "Looked", work)

    def fork(self, number):
        fork = self.later(number)
        fork.lines += self.lines[1:]
        fork.replies = self.replies
        return fork


class Pi(Writer):
    agent, usual_home = "pi", ".pi/agent"

    def begin(self, **header):
        self.leaf = None
        fields = {"id": self.own_id, "timestamp": self.now, "cwd": self.cwd}
        self.lines.append({"type": "session", "version": 3, **fields, **header})

    @property
    def path(self):
        folder = f"--{self.cwd.strip('/').replace('/', '-')}--"
        return self.home / "sessions" / folder / f"2026-03-02T10-00-00-000Z_{self.own_id}.jsonl"

    def add(self, kind, /, **fields):
        parent, self.leaf = self.leaf, f"{len(self.lines):08x}"
        place = {"id": self.leaf, "parentId": parent, "timestamp": self.tick()}
        self.lines.append({"type": kind, **place, **fields})
        return self

    def message(self, role, content, **more):
        return self.add("message", message={"role": role, "content": content, **more})

    def prompt(self, text):
        return self.message("user", [{"type": "text", "text": text}])

    def reply(self, text):
        usage = {"input": 100, "cacheRead": 50, "output": 10}
        return self.message("assistant", [{"text": text}], model="gpt-5", usage=usage)

    def call(self, name, given, output, is_error=False, call_id=None):
        call_id = call_id or self.fresh_id()
        call = {"type": "toolCall", "id": call_id, "name": name, "arguments": given}
        self.message("assistant", [call])
        return self.message("toolResult", [{"text": output}], toolCallId=call_id, isError=is_error)

    def run(self, command, output="", code=0):
        return self.call("bash", {"command": command}, output, bool(code))

    def edit(self, path, old, new):
        given = {"path": str(path), "edits": [{"oldText": old, "newText": new}]}
        return self.call("edit", given, "Successfully replaced")

    def fork(self, number):
        fork = self.later(number, parentSession=str(self.path))
        fork.lines += self.lines[1:]
        fork.leaf = self.leaf
        return fork


class Cursor(Writer):
    agent, usual_home = "cursor", ".cursor"
    make_id = Gemini.make_id

    def begin(self, has_times=True):
        self.has_times = has_times

    @property
    def path(self):
        folder = self.home / "projects" / re.sub(r"[\W_]+", "-", self.cwd).strip("-")
        return folder / "agent-transcripts" / self.own_id / f"{self.own_id}.jsonl"

    def add(self, role, **part):
        self.lines.append({"role": role, "message": {"content": [part]}})
        return self

    def prompt(self, text):
        written = f"{datetime.fromisoformat(self.tick()):%A, %b %d, %Y, %I:%M %p} (UTC)"
        time = f"<timestamp>{written}</timestamp>\n" * self.has_times
        self.add("user", type="text", text=f"{time}<user_query>\n{text}\n</user_query>")
        # Only such a path says which directory the folder's name stands for.
        return self.call("Glob", {"path": self.cwd})

    def reply(self, text):
        return self.add("assistant", type="text", text=f"{text}\n\n[REDACTED]")

    def call(self, name, given):
        return self.add("assistant", type="tool_use", name=name, input=given)

    def run(self, command, output="", code=0):
        return self.call("Shell", {"command": command})

    def edit(self, path, old, new):
        return self.call("StrReplace", {"path": str(path), "old_string": old, "new_string": new})


_SESSION_COLUMNS = "id PRIMARY KEY, parent_id, directory, title, time_created, time_updated"
_ROW_COLUMNS = "id PRIMARY KEY, session_id, time_created, time_updated, data"
_OPENCODE_TABLES = f"""
    PRAGMA journal_mode = wal;
    CREATE TABLE IF NOT EXISTS session ({_SESSION_COLUMNS});
    CREATE TABLE IF NOT EXISTS message ({_ROW_COLUMNS});
    CREATE TABLE IF NOT EXISTS part ({_ROW_COLUMNS}, message_id);"""


class OpenCode(Writer):
    """Its `lines` are messages, each with its `parts`."""

    agent, usual_home = "opencode", ".local/share/opencode"

    def make_id(self):
        return f"ses_{self.number:012x}AbCdEf"

    def begin(self, parent=None):
        self.parent, self.title, self.saves = parent, "New session - 2026-03-02", 0

    @property
    def path(self):
        return self.home / "opencode.db"

    @property
    def size(self):
        return len(self.lines)

    def message(self, role, *parts, **more):
        self.tick()
        time = {"created": self.ms, **({"completed": self.ms + 1} if role == "assistant" else {})}
        self.lines.append({"role": role, "time": time, "parts": list(parts), **more})
        return self

    def prompt(self, text):
        return self.message("user", {"type": "text", "text": text}, summary={"diffs": []})

    def reply(self, text):
        tokens = {"input": 100, "output": 4, "reasoning": 6, "total": 160, "cache": {"read": 50}}
        parts = {"type": "text", "text": text}, {"type": "step-finish", "tokens": tokens}
        return self.message("assistant", *parts, modelID="gpt-5", tokens=tokens)

    def call(self, name, given, output, **metadata):
        state = {"status": "completed", "input": given, "output": output, "metadata": metadata}
        part = {"type": "tool", "tool": name, "callID": self.fresh_id(), "state": state}
        return self.message("assistant", part)

    def run(self, command, output="", code=0):
        return self.call("bash", {"command": command}, output, exit=code)

    def edit(self, path, old, new):
        given = {"filePath": str(path), "oldString": old, "newString": new}
        return self.call("edit", given, "Edit applied successfully.")

    def fork(self, number):
        fork = self.later(number)
        fork.lines = copy.deepcopy(self.lines)
        return fork

    def connect(self):
        self.home.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(self.path, isolation_level=None)
        db.executescript(_OPENCODE_TABLES)
        return closing(db)

    def rows(self, cut=None):
        """Yield each message's id and fields, and its parts by id."""
        for index, message in enumerate(self.lines[:cut]):
            id = f"msg_{self.number:04}{index:04}"
            parts = {f"prt_{id[4:]}{n}": part for n, part in enumerate(message["parts"])}
            yield id, {key: value for key, value in message.items() if key != "parts"}, parts

    def save(self, cut=None):
        self.saves += 1
        with self.connect() as db:
            db.execute("BEGIN")
            self._delete_rows(db)
            session = self.own_id, self.parent, self.cwd, self.title, self.started, self.started
            db.execute("INSERT INTO session VALUES (?, ?, ?, ?, ?, ?)", session)
            for id, message, parts in self.rows(cut):
                own = self.own_id, message["time"]["created"], self.ms + self.saves
                db.execute(
                    "INSERT INTO message VALUES (?, ?, ?, ?, ?)", [id, *own, json.dumps(message)]
                )
                rows = [(key, *own, json.dumps(part), id) for key, part in parts.items()]
                db.executemany("INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)", rows)
            db.execute("COMMIT")
        return self

    def delete(self):
        with self.connect() as db:
            self._delete_rows(db)

    def _delete_rows(self, db):
        for table, column in (("session", "id"), ("message", "session_id"), ("part", "session_id")):
            db.execute(f"DELETE FROM {table} WHERE {column} = ?", [self.own_id])


EVERY = (Codex, Gemini, OpenCode, Copilot, Pi, Cursor)


def each(*writers, but=()):
    """Run a test for these agents, or else for all."""
    chosen = [one for one in writers or EVERY if one not in but]
    return pytest.mark.parametrize("writer", chosen, ids=lambda one: one.agent)


def read(journal, *sessions):
    """Save sessions, add their agents and ingest. Nothing may be reported."""
    for session in sessions:
        session.save()
        journal.ok("sources", "add", session.home)
    assert journal.run("ingest", "--quiet", "--strict") == (0, "", "")
    return journal


def totals(journal, *filters):
    names = ("prompts", "tool_calls", "input_tokens", "cache_read_tokens", "output_tokens")
    return tuple(map(journal.json("stats", *filters)["totals"].get, names))


def rewound(journal):
    return journal.column("SELECT text FROM messages WHERE is_rewound ORDER BY id")
