"""What `journal blame` prints."""

from itertools import groupby

from journal.cli.terminal import layout, output
from journal.cli.terminal.layout import fit
from journal.cli.terminal.output import Style, styled
from journal.formatting import display
from journal.model.kinds import FileAction
from journal.query.blame import Blame

_ACTION_WIDTH = 14


def print_session(blame: Blame, short_id: str) -> None:
    """Print a line for each prompt that changed the file or, if none did, that read it."""
    width = layout.terminal_width()
    layout.print_session_heading(short_id, blame.session.title)
    paths = ", ".join(dict.fromkeys(touch.path for touch in blame.touches))
    output.write(styled(f"  {fit(paths, width - 2)}", Style.DIM))
    changes = [touch for touch in blame.touches if touch.action != FileAction.READ]
    for prompt, group in groupby(reversed(changes or blame.touches), lambda touch: touch.prompt):
        touches = list(group)
        added = sum(touch.lines_added for touch in touches)
        removed = sum(touch.lines_removed for touch in touches)
        action = f"{touches[0].action} +{added} -{removed}" if changes else "read"
        action = action.ljust(_ACTION_WIDTH)
        when = f"  {display.local_time(touches[0].timestamp)}  "
        asked = fit(prompt or "", width - len(when) - len(action) - 2)
        action_style = Style.GREEN if changes else Style.DIM
        output.write(f"{styled(when, Style.DIM)}{styled(action, action_style)}  {asked}")
    output.write()
