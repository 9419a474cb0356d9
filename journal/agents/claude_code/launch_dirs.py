"""Claude Code names each folder in `projects` after the directory that it was launched in."""

import re
from fnmatch import fnmatchcase

from journal.agents.common.dashed_names import DashedNames
from journal.text import composed

# A longer name is cut here and given a hash.
_NAME_LENGTH = 200


class DashedLaunchDirs(DashedNames):
    def encode(self, directory: str) -> str:
        """Return the folder's name, without the hash that a long one gets."""
        return _dashed(composed(directory))

    def is_encoded(self, launch_dir: str) -> bool:
        return re.fullmatch("(?:-|[A-Za-z]--)[A-Za-z0-9-]*", launch_dir) is not None

    def matches(self, directory: str, launch_dir: str) -> bool:
        # A Windows drive letter comes in either case.
        folder = launch_dir[:_NAME_LENGTH]
        names = map(_dashed, _forms(directory))
        return any(n[1:] == folder[1:] and n[:1].lower() == folder[:1].lower() for n in names)

    def may_match_glob(self, launch_dir: str, pattern: str) -> bool:
        encoded = (re.sub(r"[^A-Za-z0-9*?]", "-", form) for form in _forms(pattern))
        return any(fnmatchcase(f"{launch_dir}-", f"*{one}-*") for one in encoded)

    def is_in_hidden_folder(self, launch_dir: str, outer_launch_dir: str) -> bool:
        # The slash and the dot each give a dash. Everything lies below the top of the disk.
        return outer_launch_dir != "-" and launch_dir.startswith(f"{outer_launch_dir}--")

    def is_above(self, directory: str, launch_dir: str) -> bool:
        return any(launch_dir.startswith(f"{_dashed(form)}-") for form in _forms(directory))


def _dashed(directory: str) -> str:
    # Claude Code counts UTF-16 units, so a character beyond them gives two dashes.
    name = re.sub("[^A-Za-z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", directory)
    return name[:_NAME_LENGTH]


def _forms(path: str) -> set[str]:
    """Claude Code encodes a path's NFC form. Older versions took it as the disk spelled it."""
    if path.isascii():
        return {path}
    import unicodedata

    return {composed(path), unicodedata.normalize("NFD", path)}


LAUNCH_DIRS = DashedLaunchDirs()
