"""The stylesheets and scripts that the pages load."""

from pathlib import Path

from journal.errors import NotFoundError
from journal.formatting.html import environment

_FOLDER = Path(__file__).parent / "static"
_FILES = {
    "journal.css": (*environment.STYLES, _FOLDER / "masthead.css", _FOLDER / "pages.css"),
    "datasette.css": (environment.THEME, _FOLDER / "masthead.css", _FOLDER / "datasette.css"),
    **{script.name: (script,) for script in _FOLDER.glob("*.js")},
}


def read(name: str) -> tuple[str, str]:
    """Return a file's text and its content type."""
    if name not in _FILES:
        raise NotFoundError(f"There is no file {name}.")
    kind = "css" if name.endswith(".css") else "javascript"
    return environment.joined(*_FILES[name]), f"text/{kind}; charset=utf-8"
