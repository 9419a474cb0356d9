"""Writing a scripted session as a transcript, for the demo."""

import json
import uuid
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from journal import clock
from journal.agents.claude_code.launch_dirs import LAUNCH_DIRS

_MODEL = "claude-sonnet-4-5"
_SECONDS = {"you": 330, "claude": 50, "thinking": 25, "tool": 95}


def write(projects: Path, script: dict[str, Any], start: datetime) -> str:
    """Return the session's id. Each step has one of `you`, `claude`, `thinking` and `tool`."""
    session_id = str(uuid.uuid5(uuid.NAMESPACE_URL, script["title"]))
    records: list[dict[str, Any]] = []
    now = start

    def add(kind: str, content: Any) -> None:
        message: dict[str, Any] = {"role": kind, "content": content}
        if kind == "assistant":
            usage = {
                "input_tokens": 12,
                "output_tokens": 150 + len(json.dumps(content)),
                "cache_read_input_tokens": 24_000 + 3500 * len(records),
                "cache_creation_input_tokens": 3500,
            }
            message |= {"id": f"msg_{session_id}_{len(records)}", "model": _MODEL, "usage": usage}
        records.append(
            {
                "type": kind,
                "uuid": str(uuid.uuid5(uuid.UUID(session_id), str(len(records)))),
                "parentUuid": records[-1]["uuid"] if records else None,
                "sessionId": session_id,
                "timestamp": clock.stamp(now),
                "cwd": script["cwd"],
                "gitBranch": script["branch"],
                "message": message,
            }
        )

    for number, step in enumerate(script["steps"]):
        if number:
            now += timedelta(seconds=next(_SECONDS[key] for key in _SECONDS if key in step))
        if "you" in step:
            add("user", step["you"])
        elif "claude" in step:
            add("assistant", [{"type": "text", "text": step["claude"]}])
        elif "thinking" in step:
            add("assistant", [{"type": "thinking", "thinking": step["thinking"]}])
        else:
            call_id = f"toolu_{session_id[:8]}{number}"
            add(
                "assistant",
                [{"type": "tool_use", "id": call_id, "name": step["tool"], "input": step["input"]}],
            )
            result = {
                "content": step.get("output", "The file has been updated."),
                "is_error": "fails" in step,
            }
            add("user", [{"type": "tool_result", "tool_use_id": call_id, **result}])
    records.append({"type": "ai-title", "aiTitle": script["title"]})
    path = projects / LAUNCH_DIRS.encode(script["cwd"]) / f"{session_id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return session_id
