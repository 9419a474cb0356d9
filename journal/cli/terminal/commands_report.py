"""What `journal commands` prints. It is a valid shell script: all but the commands is comment."""

from collections.abc import Mapping

from journal.cli.terminal import output
from journal.cli.terminal.output import Style, styled
from journal.formatting import display
from journal.query.commands import Command, Commands
from journal.text import count, one_line, without_surrogates


def print_commands(commands: list[Command], short_ids: Mapping[str, str]) -> None:
    """A command is never cut, wrapped or indented, since any of those would break a copy of it."""
    for one in commands:
        about = " · ".join([_describe_runs(one), one.project, short_ids[one.session_id]])
        output.write(styled(f"# {one_line(about, 200)}", Style.DIM if one.worked else Style.YELLOW))
        output.write(styled(one.command) + "\n")


def print_tally(found: Commands, query: str, *, only_if_cut: bool) -> None:
    if len(found.commands) < found.total:
        shown = f"{len(found.commands):,} of {count(found.total, 'command')}"
        output.note(f"{shown} (--limit shows more).")
    elif only_if_cut:
        return
    elif found.total:
        output.note(f"{count(found.total, 'command')}.")
    elif query.strip():
        output.note(f"No command has {one_line(without_surrogates(query), 100)!r}.")
    else:
        output.note("No command was run.")


def _describe_runs(one: Command) -> str:
    if one.worked:
        often = count(one.runs, "time") if one.runs > 1 else "once"
        often = often if one.worked == one.runs else f"{one.worked:,} of {often}"
        return f"worked {often}, last {display.local_time(one.last_worked_at)}"
    outcome = "never worked" if one.failed == one.runs else "outcome not known"
    return f"{outcome} in {count(one.runs, 'run')}, last {display.local_time(one.last_run_at)}"
