"""What the result of a Codex call says. No flag marks a failure, so its words have to."""

import re
from typing import NamedTuple

from journal.agents.common import lenient_json
from journal.agents.common.fields import text_at, value_at

# Above a command's output stand a few lines on how it ran. The command itself may take many.
_HEADER = re.compile(
    r"(?:Command: (?s:.*?)\n(?=Chunk ID))?(?=Chunk ID|Exit code|Wall time|Script |Process )"
    r"((?:[A-Z].{0,100}\n){1,7}?)Output:\n?"
)
_EXIT_CODE = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?[0-9]{1,12})")
_RUNNING = re.compile(r"(?m)^(?:Process|Script) running with (session|cell) ID (\S+)")
_DECLINED = re.compile(
    r"(?:Wall time: .*\n)?aborted\b"
    r"|[\w ]{0,20} rejected by user|.{0,400}Rejected\(.{0,3}rejected by"
)
_FAILED = re.compile(
    r"Script (?:failed|terminated)|(?:[\w/]+|apply_patch verification|collab \w+) failed\b"
    r"|failed (?:to|in) |unable to \w+ image|unsupported (?:custom tool )?call|execution error"
    r"|patch rejected|`.*` rejected: |approval policy is |agent with id \S+ not found"
    r"|\w+ is (?:unavailable|a TODO/checklist tool)|tool call error|command timed out"
)
_SCRIPT_COMPLETED = "Script completed"
FORK_NOTICE = "You are the newly spawned agent."
# These tools fail in many words, and succeed in few.
_SUCCESS_BY_TOOL = {"apply_patch": ("Success", "Done"), "spawn_agent": ("{", FORK_NOTICE)}


class Outcome(NamedTuple):
    output: str
    is_error: bool = False
    is_declined: bool = False
    running_as: str | None = None  # the key and the id that polls name it with


def read(parts: list[str], tool: str) -> Outcome:
    """Keep only those lines of a header that say that the command failed or still runs."""
    first, *others = parts or [""]
    if first.startswith('{"output"') and "metadata" in (old := lenient_json.object_in(first)):
        code = value_at(old, "metadata", "exit_code")
        return _ended(text_at(old, "output"), code if type(code) is int else 0)
    if not (header := _HEADER.match(first)):
        output = "\n".join(parts)
        is_declined = bool(_DECLINED.match(output))
        has_failed = _FAILED.match(output) or not output.startswith(_SUCCESS_BY_TOOL.get(tool, ""))
        return Outcome(output, is_declined or bool(has_failed), is_declined)
    body = "\n".join(filter(None, [first[header.end() :], *map(_unwrapped, others)]))
    if running := _RUNNING.search(header[1]):
        return Outcome(f"{running[0]}\n{body}", running_as=_named(running))
    if header[1].startswith("Script"):
        status = header[1].partition("\n")[0]
        if status == _SCRIPT_COMPLETED:
            output, running = f"{body.rstrip()}\n{status}".lstrip("\n"), _RUNNING.match(body)
            return Outcome(output, running_as=running and _named(running))
        return Outcome(f"{status}\n{body}", is_error=bool(_FAILED.match(status)))
    exit_code = _EXIT_CODE.search(header[1])
    if exit_code:
        return _ended(body, int(exit_code[1]))
    return Outcome(body, is_error=body.startswith("tool call error"))


def has_succeeded(output: str) -> bool | None:
    """A script that completes says nothing of its commands, unless it prints their exit codes."""
    if not output.endswith(_SCRIPT_COMPLETED):
        return None if _RUNNING.match(output) else True
    codes = set(re.findall(r"(?m)^Exit code (-?[0-9]+)$", output))
    return codes == {"0"} if codes else None


def _named(running: re.Match[str]) -> str:
    return f"{running[1]}_id {running[2]}"


def _ended(output: str, exit_code: int) -> Outcome:
    return Outcome(f"Exit code {exit_code}\n{output}", True) if exit_code else Outcome(output)


def _unwrapped(printed: str) -> str:
    """A script often prints a command's whole result as JSON, which hides the output's lines."""
    result = lenient_json.object_in(printed) if '"chunk_id"' in printed[:200] else {}
    if type(result.get("output")) is not str or not printed.rstrip().endswith("}"):
        return printed
    if type(code := result.get("exit_code")) is int:
        return f"Exit code {code}\n{result['output']}"
    return f"Process running with session ID {result.get('session_id')}\n{result['output']}"
