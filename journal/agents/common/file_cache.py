"""Reading a file once for all the units that come from it."""

import os
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

from journal.agents.common import disk

_Result = TypeVar("_Result")


def cached_until_changed(read: Callable[[str], _Result]) -> Callable[[str], _Result]:
    """Keep what `read` gave for the last path, for as long as that file's signature is the same."""

    @lru_cache(maxsize=1)
    def read_version(path: str, _signature: str) -> _Result:
        return read(path)

    return lambda path: read_version(path, disk.signature(os.stat(path)))
