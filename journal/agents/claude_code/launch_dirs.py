"""Claude Code names each folder in `projects` after the directory that it was launched in."""

import re

from journal.agents.optional import LaunchDirs

# A longer name is cut here and given a hash.
_NAME_LENGTH = 200


class DashedLaunchDirs(LaunchDirs):
    def encode(self, directory: str) -> str:
        """Return the folder's name, without the hash that a long one gets."""
        # Claude Code counts UTF-16 units, so a character beyond them gives two dashes.
        name = re.sub("[^A-Za-z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", directory)
        return name[:_NAME_LENGTH]

    def is_encoded(self, launch_dir: str) -> bool:
        return re.fullmatch("(?:-|[A-Za-z]--)[A-Za-z0-9-]*", launch_dir) is not None

    def matches(self, directory: str, launch_dir: str) -> bool:
        # A Windows drive letter comes in either case.
        name, folder = self.encode(directory), launch_dir[:_NAME_LENGTH]
        return name[1:] == folder[1:] and name[:1].lower() == folder[:1].lower()


LAUNCH_DIRS = DashedLaunchDirs()
