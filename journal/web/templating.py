"""The Jinja environment of the journal's pages."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from journal import secrets
from journal.formatting import digest_text, display, stats_table
from journal.query.entries import ToolCall
from journal.query.prices import ESTIMATE_NOTE
from journal.text import count, one_line
from journal.web import markup

# In a folder of their own, since Datasette would take a `base.html` above it for its own.
_FOLDER = Path(__file__).parent / "templates" / "journal"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        words=display,
        digest=digest_text,
        figures=stats_table,
        markup=markup,
        count=count,
        estimate_note=ESTIMATE_NOTE,
    )
    environment.filters.update(one_line=one_line, masked=secrets.mask)
    environment.tests["call"] = lambda entry: isinstance(entry, ToolCall)
    environment.tests["web_address"] = lambda url: url.startswith(("https://", "http://"))
    return environment


def warm_up() -> None:
    for name in _environment().list_templates():
        _environment().get_template(name)


def render(name: str, **values: Any) -> str:
    return _environment().get_template(f"{name}.html").render(**values)
