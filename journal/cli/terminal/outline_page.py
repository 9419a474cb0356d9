"""What `journal show --outline` prints."""

from journal.cli.terminal import layout, output
from journal.cli.terminal.output import Style, styled
from journal.formatting import display, outline_text
from journal.formatting.outline_text import Condensed, Section
from journal.query.outline import Step
from journal.query.sessions import Session

_MAX_WIDTH = 140
_NAME_WIDTH = len("Carried out in ")
# These are wrapped. Other lines are cut, to keep the page to a screen.
_PROSE_SECTIONS = ("Files", "Ended", "Open to-dos")
# With no more steps than this, there is room to wrap their results.
_FEW_STEPS = 4


def print_outline(session: Session, short_id: str, condensed: Condensed, *, wrap: bool) -> None:
    width = min(layout.terminal_width(), _MAX_WIDTH)
    layout.print_session_heading(short_id, layout.starred_title(session))
    for line in layout.lines(display.subtitle(session), width, wrap=True):
        output.write(styled(line))
    facts = [session.project, display.branch(session.git_branch)]
    facts += [display.local_time(session.started_at), *display.session_size(session)]
    about = " · ".join(filter(None, [*facts, *display.labels(session)]))
    for line in layout.lines(about, width, wrap=True):
        output.write(styled(line, Style.DIM))

    if steps := condensed.shown.steps:
        output.write()
        times = outline_text.step_times(steps, session.started_at)
        for step, (day, time) in zip(steps, times, strict=True):
            if day:
                output.write(styled(day, Style.DIM))
            _print_step(step, time, width, wrap=wrap, is_roomy=len(steps) <= _FEW_STEPS)
    if sections := outline_text.sections(condensed):
        output.write()
        for section in sections:
            _print_section(section, width, wrap=wrap or section.name in _PROSE_SECTIONS)
    if condensed.left_out:
        notice = f"{condensed.notice or 'Condensed.'} --outline --full shows all of it."
        output.write(styled(notice, Style.DIM))


def _print_step(step: Step, time: str, width: int, *, wrap: bool, is_roomy: bool) -> None:
    room, indent = width - len(time) - 1, " " * len(time)
    facts = outline_text.step_facts(step)
    facts = facts and f" [{facts}]"
    request = layout.lines(step.request, max(room - len(facts), room // 2), wrap=wrap) or [""]
    for number, line in enumerate(request, start=1):
        start = styled(time, Style.DIM) if number == 1 else indent
        end = styled(facts, Style.CYAN) if number == len(request) else ""
        output.write(f"{start} {styled(line, Style.BOLD)}{end}")
    for number, line in enumerate(layout.lines(step.result, room - 2, wrap=wrap or is_roomy)):
        output.write(f"{indent} {' ' if number else '→'} {styled(line)}")


def _print_section(section: Section, width: int, *, wrap: bool) -> None:
    items = [*section.lines, *([f"and {section.left_out} more"] if section.left_out else [])]
    items = [", ".join(items)] if section.name == "Files" else items
    lines = [line for item in items for line in layout.lines(item, width - _NAME_WIDTH, wrap=wrap)]
    for number, line in enumerate(lines):
        name = ("" if number else section.name).ljust(_NAME_WIDTH)
        output.write(styled(name, Style.DIM) + styled(line))
