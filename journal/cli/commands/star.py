"""`journal star`"""

from typing import Annotated

from journal.admin import marks
from journal.cli import options
from journal.cli.terminal import output
from journal.config import Config


def command(
    config: Config,
    session_id: options.SessionId,
    remove: Annotated[bool, options.option("--remove", "--undo", help="Remove the star.")] = False,
) -> None:
    """Star a session. A starred session is never hidden as trivial."""
    session = marks.change_star(config.db, session_id, remove=remove)
    output.note(f"{'Unstarred' if remove else 'Starred'}: {session.title}")
