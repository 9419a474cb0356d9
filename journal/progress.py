"""How a long job reports its progress."""


class Progress:
    """Ignores the reports. The command line has a subclass that draws a bar."""

    def start(self, stage: str, total_bytes: int) -> None:
        """Begin a stage of the job."""

    def advance(self, done_bytes: int) -> None:
        """Count this many more bytes of the current stage as done."""
