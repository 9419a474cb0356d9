"""`journal doctor`"""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from journal.cli import options, output
from journal.cli.output import paint
from journal.cli.progress import Bar
from journal.config import Config, absolute
from journal.errors import JournalError
from journal.text import count

if TYPE_CHECKING:
    from journal.admin.doctor import Check
    from journal.admin.repair import Repaired

_LISTED = 15
_MARKS = {
    "ok": ("✓", "green"),
    "note": ("·", "dim"),
    "warning": ("!", "yellow"),
    "failure": ("✗", "red"),
}


def doctor(
    config: Config,
    deep: Annotated[
        bool,
        typer.Option("--deep", help="Also check SQLite, the indexes and the archive's checksums."),
    ] = False,
    repair: Annotated[
        bool,
        typer.Option("--repair", help="Build a sound journal from all that can still be read."),
    ] = False,
    backup: Annotated[
        str | None, options.text("--from", "BACKUP", "With --repair: mend from this backup too.")
    ] = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> int:
    """Check that the journal is sound and being kept, or repair it."""
    from journal.admin import doctor as examining

    if repair:
        return _repair(config, backup, yes, as_json)
    if backup:
        raise JournalError("--from goes with --repair.")
    checks = examining.examine(config, deep=deep)
    is_sound = all(check.status != examining.FAILURE for check in checks)
    if as_json:
        output.write_json({"ok": is_sound, "checks": checks})
    else:
        _print_checks(checks, deep)
    return int(not is_sound)


def _print_checks(checks: "list[Check]", deep: bool) -> None:
    indent = " " * (max(len(check.name) for check in checks) + 4)

    def wrapped(text: str) -> str:
        room = max(output.width() - len(indent), 30)
        lines = textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False)
        return f"\n{indent}".join(lines)

    for check in checks:
        name = check.name.ljust(len(indent) - 2)
        output.write(
            f"{paint(*_MARKS[check.status])} {paint(name, 'bold')}{paint(wrapped(check.summary))}"
        )
        # These are harmless, and can be many.
        if check.name == "damaged lines" and not deep:
            continue
        _print_list(check.details, indent, "dim")
        if check.remedy:
            output.write(indent + paint(wrapped(f"→ {check.remedy}"), "cyan"))


def _print_list(lines: Sequence[str], indent: str, style: str = "") -> None:
    for line in lines[:_LISTED]:
        output.write(indent + paint(line, style))
    if len(lines) > _LISTED:
        output.write(indent + paint(f"and {len(lines) - _LISTED:,} more (--json lists all)", "dim"))


def _repair(config: Config, backup: str | None, yes: bool, as_json: bool) -> int:
    from journal.admin import repair

    donor = absolute(backup) if backup else None
    if donor:
        repair.require_backup(config.db, donor)
    faults = repair.faults_of(config.db)
    if faults and not yes:
        output.note(f"{config.db} needs repair: {faults[0].rstrip('.')}.", "")
        agreed = output.confirm("Build a sound journal in its place, and keep this one beside it?")
        if agreed is None:
            raise JournalError(
                "Nobody answered, so nothing was repaired. Pass --yes to go ahead unasked."
            )
        if not agreed:
            output.note("Nothing was repaired.")
            return 1
    with Bar() as bar:
        repaired = repair.repair(config, faults, donor, bar)
    if as_json:
        output.write_json(repaired)
    else:
        _print_repair(repaired)
    return int(not repaired.ok)


def _print_repair(repaired: "Repaired") -> None:
    sessions = count(repaired.sessions, "session")
    if repaired.damaged_file:
        outcome = "Nothing was lost." if repaired.ok else "Some things could not be recovered."
        output.write(f"The journal is sound again, with {sessions}. {outcome}")
    elif repaired.sessions_added or repaired.recovered:
        added = count(repaired.sessions_added, "session")
        output.write(f"The journal is sound, with {sessions}. The backup added {added}.")
    elif not repaired.ok:
        output.write(f"The journal is sound, with {sessions}, but some things are still missing.")
    else:
        output.write(f"The journal is sound, with {sessions}, and needs no repair.")
    if not repaired.sessions:
        output.write("If it had sessions before, `journal merge BACKUP` brings them back.")
    still = {True: " The messages that could be read are kept.", False: ""}
    emptied = count(len(repaired.sessions_lost), "session")
    sections = {
        "Damaged in the archive, and whole again:": repaired.recovered,
        f"{emptied} with no message left:": repaired.sessions_lost,
        "Not recovered:": [
            *(loss.message + still[loss.has_rows] for loss in repaired.lost),
            *repaired.warnings,
        ],
        "Filed under another project than before:": [
            f"{one.session_id}: {one.now}, not {one.before}" for one in repaired.refiled
        ],
    }
    for heading, lines in sections.items():
        if lines:
            output.write(paint(heading, "bold"))
            for line in lines:
                output.write(f"  {paint(line)}")
    if repaired.lost:
        output.write("If you find a backup that has those bytes, `journal merge` brings them back.")
    if repaired.damaged_file:
        output.write(paint(f"The damaged file is kept as {repaired.damaged_file}."))
        output.note("Delete it once you are content. Restart `journal serve` if it is running.")
