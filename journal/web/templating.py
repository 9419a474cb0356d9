"""Rendering the templates of the journal's web pages."""

from pathlib import Path
from typing import Any

from journal.formatting.html import environment

# Datasette searches a plugin's `templates` folder for its own templates. Ours are one level down,
# so that none of them replaces one of Datasette's.
_TEMPLATES = Path(__file__).parent / "templates" / "journal"


def warm_up() -> None:
    """Compile every template."""
    jinja = environment.with_templates(_TEMPLATES)
    for name in jinja.list_templates():
        jinja.get_template(name)


def render(name: str, **values: Any) -> str:
    return environment.with_templates(_TEMPLATES).get_template(f"{name}.html").render(**values)
