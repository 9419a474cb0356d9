"""`journal tag`"""

from typing import Annotated

from journal.admin import marks
from journal.cli import options
from journal.cli.terminal import output
from journal.config import Config


def command(
    config: Config,
    session_id: options.SessionId,
    names: Annotated[
        list[str] | None, options.argument("[NAME]...", "The tags. With none, list its tags.")
    ] = None,
    remove: Annotated[
        bool, options.option("--remove", "--undo", help="Remove these tags.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Tag a session."""
    tags = marks.change_tags(config.db, session_id, names or [], remove=remove)
    if as_json:
        output.write_json(tags)
    else:
        output.write(output.styled(" ".join(f"#{name}" for name in tags) or "No tags."))
