"""The parts of the `Agent` protocol that only some agents have."""


class LaunchDirs:
    """How an agent names a folder after the directory that its sessions were launched in.

    These defaults are for an agent that does not.
    """

    def encode(self, directory: str) -> str:
        return directory

    def is_encoded(self, launch_dir: str) -> bool:
        """Is this such a name, and not just some folder that a transcript was moved to?"""
        return False

    def matches(self, directory: str, launch_dir: str) -> bool:
        return directory == launch_dir
