"""Where a long job says how far it has got."""


class Progress:
    """This one says nothing. The terminal has a subclass that draws a bar."""

    def start(self, stage: str, total_bytes: int) -> None:
        pass

    def advance(self, done_bytes: int) -> None:
        pass
