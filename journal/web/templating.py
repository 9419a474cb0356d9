"""Rendering the templates of the journal's web pages."""

from pathlib import Path
from typing import Any

from markupsafe import Markup

from journal.formatting.html import environment, safe_html
from journal.query.prices import PriceList, Tariff
from journal.web.address import Address
from journal.web.site import Site

# Datasette searches a plugin's `templates` folder for its own templates. Ours are one level down,
# so that none of them replaces one of Datasette's.
_TEMPLATES = Path(__file__).parent / "templates" / "journal"


def warm_up() -> None:
    """Do the slow imports and compile every template now, and not in the first request."""
    # Looking up any model loads the price data.
    PriceList({}).tier_starts(Tariff("any-model", day=None))
    safe_html.warm_up()
    jinja = environment.with_templates(_TEMPLATES)
    for name in jinja.list_templates():
        jinja.get_template(name)


def render(name: str, **values: Any) -> str:
    return environment.with_templates(_TEMPLATES).get_template(f"{name}.html").render(**values)


def render_locked(query: list[tuple[str, str]], *, is_wrong: bool) -> str:
    style = Markup(environment.joined(*environment.STYLES))
    return render("locked", style=style, query=query, is_wrong=is_wrong)


def render_masthead(site: Site) -> Markup:
    return Markup(render("masthead", address=Address(site, {})))
