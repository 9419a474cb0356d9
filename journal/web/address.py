"""The query of the address that was asked for, and links that carry it on."""

from collections.abc import Mapping
from functools import cached_property
from urllib.parse import urlencode

from journal import paths
from journal.search import Hit
from journal.web import marking
from journal.web.site import Site

FILTER_FIELDS = ("project", "since", "until", "branch", "tag", "machine", "agent")
FILTER_SWITCHES = ("starred", "unfinished", "all")
# Single pages narrow their lists by these too.
_OWN_FILTERS = ("in", "tool", "errors", "session", "lines", "year")
_OFF = ("", "0", "false", "no", "off")
# These kinds of hit are in a session's heading, so a link to its top shows them.
_IN_HEADING = ("title", "subtitle", "branch")


class Address:
    def __init__(self, site: Site, query: Mapping[str, str]) -> None:
        self.site = site
        self.query = query

    def value(self, name: str) -> str:
        return self.query.get(name, "").strip()

    def is_on(self, name: str) -> bool:
        return self.value(name).lower() not in _OFF

    def number(self, name: str) -> int | None:
        """Return a parameter that counts from 1, or None if it is not such a number."""
        text = self.value(name)
        return (int(text) or None) if text.isdecimal() and len(text) < 10 else None

    @cached_property
    def filters(self) -> dict[str, str]:
        fields = {name: self.value(name) for name in FILTER_FIELDS if self.value(name)}
        return fields | {name: "1" for name in FILTER_SWITCHES if self.is_on(name)}

    def changed(self, **changes: object) -> str:
        """Link to this page with some parameters changed. A list starts from its top again."""
        query = {**self.query, "page": None, **changes}
        return f"?{urlencode({name: value for name, value in query.items() if value})}"

    def keeping(self, name: str) -> "Address":
        """Return this address with only the filters and one parameter more."""
        return Address(self.site, {name: self.value(name), **self.filters})

    @property
    def is_narrowed(self) -> bool:
        return bool(self.filters) or any(map(self.is_on, _OWN_FILTERS))

    def without_filters(self) -> str:
        return self.changed(**dict.fromkeys(FILTER_FIELDS + FILTER_SWITCHES + _OWN_FILTERS))

    def to(self, page: str, name: object = None, /, **query: object) -> str:
        """Link to another page, with the filters. A project's page has its name in the path."""
        kept = self.filters | ({"project": ""} if page == "project" else {})
        return self.site.url(page, name, **{**kept, **query})

    def to_entry(self, session_id: str, anchor: str | None) -> str:
        return self.site.entry_url(session_id, anchor, **self.filters)

    def to_file(self, project_path: str, path: str, **query: object) -> str:
        """`path` is absolute, or else within the project."""
        whole = path if paths.is_absolute(path) else paths.join(project_path, path)
        return self.to("file", path=whole, **query)

    def to_hit(self, hit: Hit) -> str:
        if hit.kind in _IN_HEADING and not hit.anchor:
            return self.to("session", hit.session_id)
        near = marking.near(hit.snippet, hit.highlights)
        at = hit.anchor or hit.kind
        return self.site.hit_url(
            hit.session_id, at=at, q=self.value("q"), near=near, **self.filters
        )
