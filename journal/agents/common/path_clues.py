"""Finding the directory that a folder is named after, among the paths that transcripts mention."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from journal import paths
from journal.agents.common import disk
from journal.agents.common.file_patterns import Found
from journal.model.sources import Unreadable

# The first few calls nearly always name a file of the project.
_BYTES_READ = 2**20
_PATH_IN_JSON = r'"((?:/|[A-Za-z]:\\\\)(?:[^"\\]|\\\\){1,1000})"'


def find_directory(
    transcripts: Iterable[Found | Unreadable], fits: Callable[[str], bool]
) -> str | None:
    for transcript in (one.path for one in transcripts if isinstance(one, Found)):
        with suppress(OSError), disk.snapshot_of_file(transcript) as snapshot:
            text = snapshot.read(0, _BYTES_READ).decode(errors="replace")
            named = (path.replace("\\\\", "\\") for path in re.findall(_PATH_IN_JSON, text))
            folders = dict.fromkeys(above for path in named for above in paths.ancestors(path))
            if found := next(filter(fits, folders), None):
                return found
    return None
