"""Pairing tool calls with their results, which may come before them, twice, or never."""

from collections.abc import Callable
from zlib import crc32

from msgspec import Struct, field, structs

from journal import cjk, paths, secrets
from journal.agents.common import bounded
from journal.derive.commits_and_prs import GitRecorder, GitState
from journal.derive.row_builder import MAX_TEXT_BYTES, RowBuilder, truncate
from journal.model import rows
from journal.model.calls import SUMMARY_LENGTH, CallKind
from journal.model.events import FileAccess, Record, Text, ToolResult, ToolUse
from journal.model.keys import key_of
from journal.model.kinds import Detail, MessageKind, Role
from journal.model.rows import SecretField
from journal.outcomes import git_commands
from journal.outcomes.git_commands import GitStep
from journal.text import clean, one_line

_MAX_EARLY_RESULTS = 100
_PLANNING_KINDS = (CallKind.PLAN, CallKind.QUESTION, CallKind.TODOS)

# Takes a result's `side_file`, and gives its start, or None if it is not in the archive.
ReadSideFile = Callable[[str], bytes | None]


class OpenCall(Struct, array_like=True):
    """What must be remembered of a call until its result comes."""

    position: int
    has_file: bool
    starts_subagent: bool
    is_question: bool
    git_steps: list[GitStep]


class EarlyResult(Struct):
    """A result that is ahead of its call is a notice, at this position, until the call comes."""

    position: int
    result: ToolResult


class PairingState(Struct):
    open: dict[str, OpenCall] = {}
    answered: dict[int, int] = {}  # the key of a call's id, and a checksum of its result
    early: dict[str, EarlyResult] = {}
    git: GitState = field(default_factory=GitState)


class CallPairer:
    def __init__(
        self, builder: RowBuilder, state: PairingState, read_side_file: ReadSideFile
    ) -> None:
        self._builder = builder
        self._batch = builder.batch
        self._state = state
        self._read_side_file = read_side_file
        self._git = GitRecorder(builder, state.git)

    def add_call(self, record: Record, call: ToolUse) -> None:
        state, builder = self._state, self._builder
        if call.tool_use_id in state.open or key_of(call.tool_use_id) in state.answered:
            return
        position, active_ms = builder.next_row()
        builder.facts.tool_calls += 1
        has_secrets = builder.flag_secrets(position, SecretField.INPUT, call.input_text.whole)
        first_path, second_path = [*call.input_text.paths, None, None][:2]
        self._batch.calls[position] = rows.CallRow(
            position=position,
            timestamp=record.timestamp,
            name=call.name,
            summary=_summary(call.subject, has_secrets),
            is_sidechain=record.is_sidechain,
            chapter=builder.cursor.chapter,
            active_ms=active_ms,
            tool_use_id=call.tool_use_id,
            input=call.input,
            input_rest=call.input_text.rest,
            input_path_1=first_path,
            input_path_2=second_path,
            terms=cjk.terms(call.input_text.whole),
        )
        directory = _below(record.cwd, call.directory) if call.directory else record.cwd
        if call.files:
            self._add_files(record, position, directory, call.files)
        if task := call.subagent:
            self._batch.subagent_calls.append(
                rows.SubagentCallRow(position, task.description, task.agent_type, key_of(task.task))
            )
        if call.kind in _PLANNING_KINDS:
            self._batch.planning_calls.append(rows.PlanningCallRow(position, call.kind))
        state.open[call.tool_use_id] = OpenCall(
            position=position,
            has_file=bool(call.files),
            starts_subagent=bool(call.subagent),
            is_question=call.kind == CallKind.QUESTION,
            git_steps=git_commands.steps(call.command, directory or ""),
        )
        if early := state.early.pop(call.tool_use_id, None):
            builder.drop_message(early.position)
            self.add_result(record, early.result)

    def may_be_question(self, tool_use_id: str) -> bool:
        """Ask this before the call's result is added. A call that is missing may have been one."""
        call = self._state.open.get(tool_use_id)
        return call is None or call.is_question

    def add_result(self, record: Record, result: ToolResult) -> None:
        state = self._state
        checksum = crc32(result.output[:4096].encode())
        if call := state.open.pop(result.tool_use_id, None):
            state.answered[key_of(result.tool_use_id)] = checksum
            self._attach(record, call, result)
            return
        first_checksum = state.answered.get(key_of(result.tool_use_id))
        early = state.early.get(result.tool_use_id)
        if first_checksum == checksum or (early and early.result.output == result.output):
            return
        output, is_truncated = self._whole_output(result)
        notice = Text(
            MessageKind.NOTICE, Role.USER, output, Detail.TOOL_RESULT, result.block, result.images
        )
        position = self._builder.add_message(
            record, notice, is_provisional=True, is_truncated=is_truncated
        )
        if first_checksum is None and early is None:
            kept = structs.replace(result, output=result.output[: MAX_TEXT_BYTES + 1])
            early = EarlyResult(position, kept)
            bounded.put(state.early, result.tool_use_id, early, _MAX_EARLY_RESULTS)

    def _add_files(
        self, record: Record, position: int, directory: str | None, files: list[FileAccess]
    ) -> None:
        for part, file in enumerate(files):
            change = file.action, file.lines_added, file.lines_removed, _below(directory, file.path)
            if part == 0:
                self._batch.files.append(rows.FileRow(position, record.timestamp, *change))
            if len(files) > 1:
                self._batch.patch_files.append(rows.PatchFileRow(position, part, *change))

    def _attach(self, record: Record, call: OpenCall, result: ToolResult) -> None:
        batch, position = self._batch, call.position
        output, is_truncated = self._whole_output(result)
        terms = cjk.terms(output)
        if row := batch.calls.get(position):
            row.output, row.is_error, row.is_truncated = output, result.is_error, is_truncated
            row.is_declined = result.is_declined
            row.terms += terms
        else:
            late = rows.LateResult(
                position, output, result.is_error, result.is_declined, is_truncated, terms
            )
            batch.late_results.append(late)
        self._builder.flag_secrets(position, SecretField.OUTPUT, output)
        self._builder.add_images(position, result.images)
        if call.has_file and result.is_error:
            batch.failed_file_calls.append(position)
        if call.starts_subagent and (report := result.subagent):
            batch.subagent_results.append(
                rows.SubagentResult(position, report.agent_id, report.tokens, report.duration_ms)
            )
        if call.git_steps or result.continues:
            self._git.add(record, position, call.git_steps, result, output)

    def _whole_output(self, result: ToolResult) -> tuple[str, bool]:
        """Return the output, from its side file if it has one, and whether it was truncated."""
        data = self._read_side_file(result.side_file) if result.side_file else None
        if data is None:
            return truncate(clean(result.output))
        is_truncated = len(data) > MAX_TEXT_BYTES
        text = data[:MAX_TEXT_BYTES].decode(errors="replace")
        return clean(text.removesuffix("\ufffd") if is_truncated else text), is_truncated


def _below(directory: str | None, path: str) -> str:
    return paths.join(directory, path) if directory and not paths.is_absolute(path) else path


def _summary(subject: str, has_secrets: bool) -> str:
    """Mask now any secret that would not look like one once it is cut or joined into a line."""
    line = one_line(subject, SUMMARY_LENGTH)
    if has_secrets:
        masked = one_line(secrets.mask(subject), SUMMARY_LENGTH)
        if len(subject) > SUMMARY_LENGTH or masked != secrets.mask(line):
            return masked
    return line
