"""`journal doctor`"""

from pathlib import Path
from typing import Annotated

from journal.cli import exit_status, options
from journal.cli.terminal import confirmation, output
from journal.cli.terminal.progress_bar import ProgressBar
from journal.config import Config
from journal.errors import JournalError
from journal.files import absolute


def command(
    config: Config,
    deep: Annotated[
        bool, options.flag("--deep", "Also check SQLite, the indexes and the archive's checksums.")
    ] = False,
    repair: Annotated[
        bool, options.flag("--repair", "Build a sound journal from all that can still be read.")
    ] = False,
    backup: Annotated[
        str | None,
        options.value("--from", "BACKUP", "With --repair, also recover from this backup."),
    ] = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> int:
    """Check that the journal is sound and up to date, or repair it."""
    if repair:
        is_ok = _repair(config, absolute(backup) if backup else None, yes=yes, as_json=as_json)
    elif backup:
        raise JournalError("--from goes with --repair.")
    else:
        is_ok = _examine(config, deep=deep, as_json=as_json)
    return exit_status.OK if is_ok else exit_status.INCOMPLETE


def _examine(config: Config, *, deep: bool, as_json: bool) -> bool:
    """Print the checks, and return whether none failed."""
    from journal.admin import doctor
    from journal.admin.checks import FAILURE
    from journal.cli.terminal import doctor_report

    checks = doctor.examine(config, deep=deep)
    is_sound = all(check.status != FAILURE for check in checks)
    if as_json:
        output.write_json({"ok": is_sound, "checks": checks})
    else:
        doctor_report.print_checks(checks, deep=deep)
    return is_sound


def _repair(config: Config, backup: Path | None, *, yes: bool, as_json: bool) -> bool:
    """Repair the journal if the user agrees, and return whether it is now whole."""
    from journal.admin import repair
    from journal.cli.terminal import repair_report

    if backup:
        repair.require_backup(config.db, backup)
    faults = repair.faults_of(config.db)
    if faults and not yes:
        output.note(f"{config.db} needs repair: {faults[0].rstrip('.')}.", style=None)
        answer = confirmation.ask(
            "Build a sound journal in its place, and keep this one beside it?"
        )
        if not confirmation.may_proceed(answer, "repaired"):
            return False
    with ProgressBar() as bar:
        repaired = repair.repair(config, faults, backup, bar)
    if as_json:
        output.write_json(repaired)
    else:
        repair_report.print_repair(repaired)
    return repaired.ok
