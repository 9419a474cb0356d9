"""Finding on disk the directory that a name with dashes for its slashes stands for."""

import os

from journal.agents.capabilities import LaunchDirs


class DashedNames(LaunchDirs):
    def is_above(self, directory: str, launch_dir: str) -> bool:
        """Could the name stand for something below this directory?"""
        return False

    def find_directory(self, launch_dir: str) -> str | None:
        top = f"{launch_dir[:1]}:\\" if os.name == "nt" else "/"
        return self._find_below(top, launch_dir) if self.is_encoded(launch_dir) else None

    def _find_below(self, folder: str, launch_dir: str) -> str | None:
        if self.matches(folder, launch_dir):
            return folder
        try:
            names = sorted(os.listdir(folder), reverse=True)
        except OSError:
            return None
        for child in (os.path.join(folder, name) for name in names):
            is_on_the_way = self.is_above(child, launch_dir) or self.matches(child, launch_dir)
            is_on_the_way = is_on_the_way and os.path.isdir(child)
            if is_on_the_way and (found := self._find_below(child, launch_dir)):
                return found
        return None
