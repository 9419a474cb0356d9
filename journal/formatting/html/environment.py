"""The Jinja environment that every HTML page is rendered in."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from journal.formatting import digest_text, display, fix_text, outline_text, stats_table
from journal.formatting.html import safe_html
from journal.query.entries import ToolCall
from journal.query.prices import ESTIMATE_NOTE
from journal.text import count, line_names, one_line

THEME = Path(__file__).parent / "styles" / "theme.css"
STYLES = (THEME, THEME.with_name("basics.css"), THEME.with_name("conversation.css"))
_SHARED_TEMPLATES = Path(__file__).parent / "templates"


def joined(*parts: Path) -> str:
    return "\n".join(part.read_text(encoding="utf-8") for part in parts)


@cache
def with_templates(folder: Path) -> Environment:
    """Return an environment that loads the templates in `folder` and the shared ones."""
    environment = Environment(
        loader=FileSystemLoader([folder, _SHARED_TEMPLATES]),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        display=display,
        digest_text=digest_text,
        fix_text=fix_text,
        outline_text=outline_text,
        stats_table=stats_table,
        safe_html=safe_html,
        count=count,
        line_names=line_names,
        estimate_note=ESTIMATE_NOTE,
    )
    environment.filters["one_line"] = one_line
    environment.tests["tool_call"] = lambda entry: isinstance(entry, ToolCall)
    environment.tests["http_url"] = lambda url: url.startswith(("https://", "http://"))
    return environment
