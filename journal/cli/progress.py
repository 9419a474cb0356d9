"""A progress bar, drawn only on a terminal and only once a job has proved slow."""

import sys
import time

from journal.progress import Progress

_FIRST_DRAW_SECONDS, _REDRAW_SECONDS = 0.2, 0.1
_CELLS = 30


class Bar(Progress):
    def __init__(self, *, is_wanted: bool = True) -> None:
        self._next_draw = time.monotonic() + _FIRST_DRAW_SECONDS
        self._is_shown = is_wanted and sys.stderr.isatty()
        self._stage, self._done, self._total, self._drawn = "", 0, 1, 0

    def __enter__(self) -> "Bar":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._drawn:
            print(f"\r{' ' * self._drawn}\r", end="", file=sys.stderr, flush=True)

    def start(self, stage: str, total_bytes: int) -> None:
        self._stage, self._done, self._total = stage, 0, max(total_bytes, 1)

    def advance(self, done_bytes: int) -> None:
        self._done = min(self._done + done_bytes, self._total)
        if self._is_shown and time.monotonic() >= self._next_draw:
            share = self._done / self._total
            bar = ("█" * round(share * _CELLS)).ljust(_CELLS, "░")
            line = f"{self._stage:<10}{bar} {share:4.0%}"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            self._drawn, self._next_draw = len(line), time.monotonic() + _REDRAW_SECONDS
