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

    @property
    def can_stay_open(self) -> bool:
        """Whether `show` can make it wait for the user, however short the text is."""
        return self.can_jump

    def show(
        self, blocks: Iterable[str], *, first_line: int | None = None, stay_open: bool = False
    ) -> None:
        """Feed the text to the pager, and wait until the user quits it."""
        # -R shows colour. -FX prints text that fits on one screen without paging it.
        flags = f"{os.environ.get('LESS', '-FX')} -R"
        if stay_open:
            # -+ turns off the flags that quit early, or that leave the text on the screen.
            flags += " -+F -+E -+X"
        process = subprocess.Popen(
            [*self.command, f"+{first_line}g"] if first_line else self.command,
            stdin=subprocess.PIPE,
            env={**os.environ, "LESS": flags},
            encoding=sys.stdout.encoding,
            errors="replace",
        )
        # The pager handles Ctrl-C while it runs.
        on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            assert process.stdin
            with suppress(OSError), process.stdin:
                process.stdin.writelines(blocks)
            process.wait()
        finally:
            signal.signal(signal.SIGINT, on_interrupt)
