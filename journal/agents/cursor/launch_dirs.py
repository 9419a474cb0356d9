"""Cursor names each folder in `projects` after its directory, with one dash between its words."""

import re
from fnmatch import fnmatchcase

from journal import paths
from journal.agents.common.dashed_names import DashedNames


class CursorLaunchDirs(DashedNames):
    def encode(self, directory: str) -> str:
        return re.sub("[^A-Za-z0-9]+", "-", directory).strip("-")

    def is_encoded(self, launch_dir: str) -> bool:
        return bool(launch_dir) and not paths.is_absolute(launch_dir)

    def matches(self, directory: str, launch_dir: str) -> bool:
        # A Windows drive letter comes in either case.
        return directory == launch_dir or self.encode(directory).lower() == launch_dir.lower()

    def is_above(self, directory: str, launch_dir: str) -> bool:
        return launch_dir.lower().startswith(f"{self.encode(directory).lower()}-")

    def may_match_glob(self, launch_dir: str, pattern: str) -> bool:
        encoded = re.sub("[^A-Za-z0-9*?]+", "-", pattern).strip("-")
        return self.is_encoded(launch_dir) and fnmatchcase(f"-{launch_dir}-", f"*-{encoded}-*")
