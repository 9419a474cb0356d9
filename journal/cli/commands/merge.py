"""`journal merge`"""

from typing import TYPE_CHECKING, Annotated

from journal.cli import exit_status, options
from journal.cli.terminal import confirmation, output
from journal.cli.terminal.progress_bar import ProgressBar
from journal.config import Config
from journal.files import absolute
from journal.text import count

if TYPE_CHECKING:
    from journal.admin.merge import Merged


def command(
    config: Config,
    file: Annotated[str, options.argument("FILE", "The other journal. It is only read.")],
    yes: Annotated[
        bool, options.flag("--yes", "Erase the sessions that were forgotten there, without asking.")
    ] = False,
    as_json: options.Json = False,
) -> int:
    """Add another journal's sessions and marks to this one."""
    from journal.admin import merge

    def may_erase(session_ids: list[str]) -> bool:
        if yes:
            return True
        bar.clear()
        confirmation.list_sessions(config.db, session_ids)
        forgotten = count(len(session_ids), "session")
        return bool(confirmation.ask(f"The other journal forgot {forgotten}. Erase here too?"))

    with ProgressBar() as bar:
        merged = merge.merge(config, absolute(file), may_erase, bar)
    if as_json:
        output.write_json(merged)
    else:
        output.write(
            f"Added {count(merged.sessions_added, 'session')} "
            f"and {count(merged.marks_added, 'mark')}, "
            f"updated {merged.sessions_updated:,}, erased {len(merged.erased):,}."
        )
    _print_notes(merged)
    return exit_status.INCOMPLETE if merged.damaged else exit_status.OK


def _print_notes(merged: "Merged") -> None:
    if kept := merged.kept_though_forgotten_there:
        output.caution(f"Kept {count(len(kept), 'session')} forgotten there. --yes erases them.")
    if kept_out := merged.kept_out:
        output.note(
            f"{count(len(kept_out), 'session')} forgotten there will be kept out here too. "
            f"`journal forget --undo` reverses that: {' '.join(kept_out)}"
        )
    for fault in merged.damaged:
        output.warning(f"the other journal is damaged. {fault}")
