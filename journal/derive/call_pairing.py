"""Pairing tool calls with their results, which may come before them, twice, or never."""

from collections.abc import Callable
from zlib import crc32

from msgspec import Struct, structs

from journal import cjk, paths, secrets
from journal.agents.claude_code import tools
from journal.derive.row_builder import MAX_TEXT_BYTES, Sheet, cut_to_size
from journal.model import rows
from journal.model.events import Record, Text, ToolCall, ToolResult
from journal.model.keys import key_of
from journal.text import clean, one_line

_MAX_EARLY_RESULTS = 100

ReadSideFile = Callable[[str], bytes | None]


class OpenCall(Struct, array_like=True):
    position: int
    touches_file: bool
    delegates: bool
    commit_subject: str | None
    opens_pull_request: bool


class Ledger(Struct):
    open: dict[str, OpenCall] = {}
    answered: dict[int, int] = {}  # a call's key, and a checksum of its result
    # A result that is ahead of its call is a notice, at this position, until the call comes.
    early: dict[str, tuple[int, ToolResult]] = {}


class Calls:
    def __init__(self, sheet: Sheet, ledger: Ledger, read_side_file: ReadSideFile) -> None:
        self._sheet = sheet
        self._batch = sheet.batch
        self._ledger = ledger
        self._read_side_file = read_side_file

    def call(self, record: Record, call: ToolCall) -> None:
        ledger, sheet = self._ledger, self._sheet
        if call.tool_use_id in ledger.open or key_of(call.tool_use_id) in ledger.answered:
            return
        position, active_ms = sheet.next_row()
        sheet.facts.tool_calls += 1
        first_path, second_path = [*call.input_text.paths, None, None][:2]
        self._batch.calls[position] = rows.CallRow(
            position,
            record.timestamp,
            call.name,
            one_line(call.subject, tools.SUMMARY_LENGTH),
            record.is_sidechain,
            sheet.cursor.chapter,
            active_ms,
            call.tool_use_id,
            call.input,
            call.input_text.rest,
            first_path,
            second_path,
            cjk.terms(call.input_text.whole),
        )
        sheet.flag_secrets(position, "input", call.input_text.whole)
        self._keep_secrets_out_of_summary(position, call.subject)
        if touch := call.touch:
            path = touch.path
            if record.cwd and not paths.is_absolute(path):
                path = paths.join(record.cwd, path)
            counts = touch.lines_added, touch.lines_removed
            self._batch.touches.append(
                rows.FileRow(position, record.timestamp, touch.action, *counts, path)
            )
        if job := call.delegation:
            self._batch.subagent_calls.append(
                rows.SubagentCallRow(position, job.description, job.agent_type, key_of(job.task))
            )
        ledger.open[call.tool_use_id] = OpenCall(
            position, bool(touch), bool(job), call.commit_subject, call.opens_pull_request
        )
        if early := ledger.early.pop(call.tool_use_id, None):
            sheet.drop_message(early[0])
            self.result(record, early[1])

    def result(self, record: Record, result: ToolResult) -> None:
        ledger = self._ledger
        checksum = crc32(result.output[:4096].encode())
        if call := ledger.open.pop(result.tool_use_id, None):
            ledger.answered[key_of(result.tool_use_id)] = checksum
            self._attach(record, call, result)
            return
        first = ledger.answered.get(key_of(result.tool_use_id))
        early = ledger.early.get(result.tool_use_id)
        if first == checksum or (early and early[1].output == result.output):
            return
        output, is_cut = self._whole_output(result)
        notice = Text("notice", "user", output, "tool_result", result.block, result.images)
        position = self._sheet.add_message(record, notice, is_provisional=True, is_truncated=is_cut)
        if first is None and early is None:
            kept = structs.replace(result, output=result.output[: MAX_TEXT_BYTES + 1])
            ledger.early[result.tool_use_id] = position, kept
            if len(ledger.early) > _MAX_EARLY_RESULTS:
                del ledger.early[next(iter(ledger.early))]

    def _attach(self, record: Record, call: OpenCall, result: ToolResult) -> None:
        batch, position = self._batch, call.position
        output, is_truncated = self._whole_output(result)
        terms = cjk.terms(output)
        if row := batch.calls.get(position):
            row.output, row.is_error, row.is_truncated = output, result.is_error, is_truncated
            row.terms += terms
        else:
            late = rows.LateResult(position, output, result.is_error, is_truncated, terms)
            batch.late_results.append(late)
        self._sheet.flag_secrets(position, "output", output)
        self._sheet.add_images(position, result.images)
        if call.touches_file and result.is_error:
            batch.failed_touches.append(position)
        if call.delegates and (agent := result.agent):
            batch.agent_reports.append(
                rows.SubagentResult(position, agent.agent_id, agent.tokens, agent.duration_ms)
            )
        if call.commit_subject is not None:
            commits: list[tuple[str | None, str]] = [*tools.reported_commits(output)]
            if not commits and call.commit_subject and not result.is_error:
                commits = [(None, call.commit_subject)]
            batch.commits += [rows.CommitRow(position, record.timestamp, *made) for made in commits]
        if call.opens_pull_request and not result.is_error:
            opened = tools.opened_pull_requests(output)
            batch.pull_requests += [rows.PullRequestRow(record.timestamp, *one) for one in opened]

    def _whole_output(self, result: ToolResult) -> tuple[str, bool]:
        """The output, from its side file if it has one, and whether it had to be cut."""
        data = self._read_side_file(result.side_file) if result.side_file else None
        if data is None:
            return cut_to_size(result.output)
        is_cut = len(data) > MAX_TEXT_BYTES
        text = data[:MAX_TEXT_BYTES].decode(errors="replace")
        return clean(text.removesuffix("\ufffd") if is_cut else text), is_cut

    def _keep_secrets_out_of_summary(self, position: int, subject: str) -> None:
        """Cut, or taken off its line, a secret may no longer look like one that could be masked."""
        found, row = self._batch.secrets, self._batch.calls[position]
        if found and found[-1].position == position:
            masked = one_line(secrets.mask(subject), tools.SUMMARY_LENGTH)
            if len(subject) > tools.SUMMARY_LENGTH or masked != secrets.mask(row.summary):
                row.summary = masked
