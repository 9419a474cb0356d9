"""One line in the user's crontab, among lines that are not ours."""

import os
import re
import shutil
import subprocess
import sys

from journal.admin import self_invocation
from journal.config import Config
from journal.errors import JournalError

MARK = "# managed by journal cron"
_MINUTES = {"m": 1, "h": 60, "d": 1440}


def is_available() -> bool:
    return shutil.which("crontab") is not None


def minutes(every: str) -> int:
    match = re.fullmatch(r"([0-9]{1,4}) ?([mhd])", every.strip().lower())
    total = int(match[1]) * _MINUTES[match[2]] if match else 0
    if not total or not (60 % total == 0 or (total % 60 == 0 and 1440 % total == 0)):
        raise JournalError(
            f"Cron cannot run something every {every!r}. Choose a time that divides an hour or a "
            "day, such as 5m, 15m, 2h or 1d."
        )
    return total


def line(config: Config, every: int) -> str:
    if every < 60:
        when = f"*/{every} * * * *"
    else:
        when = "0 12 * * *" if every == 1440 else f"0 */{every // 60} * * *".replace("*/1 ", "* ")
    command = self_invocation.shell_line(config, "ingest", "--quiet")
    if re.search(r"[\n\r]|\\%", command):
        raise JournalError(
            "A path with a line break or `\\%` cannot go in a crontab. Move it first."
        )
    # Cron reads a bare percent sign as a line break. Outside quotes, the shell drops the backslash.
    escaped = re.sub(
        r"\"'\"|'[^']*'|%",
        lambda part: "\\%" if part[0] == "%" else part[0].replace("%", "'\\%'"),
        command,
    )
    return f"{when} {escaped} {MARK}"


def installed() -> str | None:
    return next(iter(all_installed()), None)


def all_installed() -> list[str]:
    """There are several if the user has copied the line."""
    return [one.strip() for one in _read() if _is_ours(one)]


def install(new: str) -> None:
    lines = _read()
    first = next((index for index, one in enumerate(lines) if _is_ours(one)), len(lines))
    _write([*lines[:first], new, *(one for one in lines[first:] if not _is_ours(one))])


def remove() -> bool:
    lines = _read()
    kept = [one for one in lines if not _is_ours(one)]
    if kept != lines:
        _write(kept)
    return kept != lines


def equivalent(config: Config, every: int) -> tuple[str, str]:
    """For a system without cron, return what to do and the text to do it with."""
    command = self_invocation.arguments(config, "ingest", "--quiet")
    if os.name == "nt":
        task = subprocess.list2cmdline(command)
        period = ["/SC", "DAILY"] if every == 1440 else ["/SC", "MINUTE", "/MO", str(every)]
        create = ["schtasks", "/Create", "/TN", "journal", *period, "/TR", task]
        advice = (
            "A scheduled task does not get this shell's variables, so `journal sources add` any "
            "folder that only they name. Run this to add the task:"
        )
        return advice, subprocess.list2cmdline(create)
    if sys.platform == "darwin":
        import plistlib

        job = {
            "Label": "journal.ingest",
            "ProgramArguments": command,
            "EnvironmentVariables": self_invocation.environment(),
            "StartInterval": every * 60,
        }
        where = "~/Library/LaunchAgents/journal.ingest.plist"
        return f"Save this as {where} and `launchctl load` it:", plistlib.dumps(job).decode()
    words = [
        "env",
        *(f"{name}={value}" for name, value in self_invocation.environment().items()),
        *command,
    ]
    quoted = " ".join(
        '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%").replace("$", "$$") + '"'
        for word in words
    )
    return (
        "Save these two files in ~/.config/systemd/user, then run "
        "`systemctl --user enable --now journal.timer`:",
        f"# journal.service\n[Service]\nType=oneshot\nExecStart={quoted}\n\n"
        f"# journal.timer\n[Timer]\nOnStartupSec=1min\nOnUnitActiveSec={every}min\n\n"
        "[Install]\nWantedBy=timers.target",
    )


def _is_ours(crontab_line: str) -> bool:
    return crontab_line.rstrip().endswith(MARK) and not crontab_line.lstrip().startswith("#")


def _read() -> list[str]:
    if not is_available():
        return []
    listed = _crontab("-l")
    if listed.returncode == 0:
        text = os.fsdecode(listed.stdout).removesuffix("\n")
        return text.split("\n") if text else []
    complaint = os.fsdecode(listed.stderr).strip()
    if not complaint or re.search("no crontab|no such file", complaint, re.IGNORECASE):
        return []
    # To go on would be to replace a crontab that we have not seen.
    raise JournalError(f"Cannot read your crontab, so it was not changed: {complaint}")


def _write(lines: list[str]) -> None:
    written = _crontab("-", os.fsencode("".join(f"{one}\n" for one in lines)))
    if written.returncode:
        raise JournalError(f"crontab refused the change: {os.fsdecode(written.stderr).strip()}")


def _crontab(argument: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(["crontab", argument], input=given, capture_output=True, env=environment)
