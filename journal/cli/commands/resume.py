"""`journal resume`"""

from typing import Annotated

from journal.cli import options, picker, resuming
from journal.config import Config


def command(
    config: Config,
    session_id: picker.OptionalSessionId = None,
    only_print: Annotated[
        bool,
        options.flag(
            "--print",
            "Print the command instead of running it. This writes nothing, unless the transcript "
            "must be restored for that command to work.",
        ),
    ] = False,
) -> int:
    """Continue a session in Claude Code, or whichever agent it is from.

    It runs in the session's own account and directory, or in its project if that is gone. A
    transcript that has been deleted is restored first, with its latest turns.
    """
    if session_id is not None:
        return resuming.resume_session(config, session_id, only_print=only_print)
    if not picker.can_open():
        raise picker.missing_id("resume")
    from journal.cli.picker import launch

    return launch.for_resume(config, only_print=only_print)
