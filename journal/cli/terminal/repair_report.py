"""What `journal doctor --repair` prints."""

from journal.admin.repair import Repaired
from journal.cli.terminal import output
from journal.cli.terminal.output import Style, styled
from journal.text import count


def print_repair(repaired: Repaired) -> None:
    output.write(_outcome(repaired))
    if not repaired.sessions:
        output.write("If it had sessions before, `journal merge BACKUP` brings them back.")
    losses = [
        f"{loss.message} The messages that could be read are kept."
        if loss.has_rows
        else loss.message
        for loss in repaired.lost
    ]
    emptied = count(len(repaired.sessions_lost), "session")
    _print_section("Damaged in the archive, and whole again:", repaired.recovered)
    _print_section(f"{emptied} with no message left:", repaired.sessions_lost)
    _print_section("Not recovered:", [*losses, *repaired.warnings])
    _print_section(
        "Filed under another project than before:",
        [f"{one.session_id}: {one.now}, not {one.before}" for one in repaired.refiled],
    )
    if repaired.lost:
        output.write("If you find a backup that has those bytes, `journal merge` brings them back.")
    if repaired.damaged_file:
        output.write(styled(f"The damaged file is kept as {repaired.damaged_file}."))
        output.note(
            "Delete it once you have checked the result. Restart `journal serve` if it is running."
        )


def _outcome(repaired: Repaired) -> str:
    sessions = count(repaired.sessions, "session")
    if repaired.damaged_file:
        losses = "Nothing was lost." if repaired.ok else "Some things could not be recovered."
        return f"The journal is sound again, with {sessions}. {losses}"
    if repaired.sessions_added or repaired.recovered:
        added = count(repaired.sessions_added, "session")
        return f"The journal is sound, with {sessions}. The backup added {added}."
    if not repaired.ok:
        return f"The journal is sound, with {sessions}, but some things are still missing."
    return f"The journal is sound, with {sessions}, and needs no repair."


def _print_section(heading: str, lines: list[str]) -> None:
    if lines:
        output.write(styled(heading, Style.BOLD))
    for line in lines:
        output.write(f"  {styled(line)}")
