"""Showing long output in the user's pager."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple


class Pager(NamedTuple):
    command: list[str]

    @staticmethod
    def find() -> "Pager | None":
        """Return `$PAGER` or `less`, or None if it cannot be run or stdout is not a terminal."""
        if not sys.stdout.isatty():
            return None
        try:
            command = shlex.split(os.environ.get("PAGER", "less"), posix=os.name != "nt")
        except ValueError:
            return None
        return Pager(command) if command and shutil.which(command[0]) else None

    @property
    def can_jump(self) -> bool:
        """Whether `show` may be given a first line."""
        return os.path.basename(self.command[0]) == "less"

    def show(self, blocks: Iterable[str], *, first_line: int | None = None) -> None:
        """Feed the text to the pager, and wait until the user quits it."""
        # -R shows colour. -FX prints text that fits on one screen without paging it.
        environment = {**os.environ, "LESS": f"{os.environ.get('LESS', '-FX')} -R"}
        process = subprocess.Popen(
            [*self.command, f"+{first_line}g"] if first_line else self.command,
            stdin=subprocess.PIPE,
            env=environment,
            encoding=sys.stdout.encoding,
            errors="replace",
        )
        # The pager handles Ctrl-C from now on.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        assert process.stdin
        with suppress(OSError), process.stdin:
            process.stdin.writelines(blocks)
        process.wait()
