"""Untrusted text as HTML. Everything here escapes first and adds its own tags after."""

import html
import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name

Spans = Callable[[str], Iterable[tuple[int, int]]]

# Longer text is shown plain: lexers and the Markdown parser can be slow on hostile input.
_MAX_HIGHLIGHTED_CHARS = 6000
_MAX_MARKDOWN_CHARS = 60_000
_USUAL_LANGUAGES = ("bash", "go", "python", "json", "js", "ts", "yaml", "diff", "sql", "rust")
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "gap"}
_FORMATTER = HtmlFormatter(nowrap=True, classprefix="t-")


@cache
def _parser() -> MarkdownIt:
    # js-default leaves raw HTML as text. An image would be fetched from wherever it points.
    parser = MarkdownIt("js-default", {"highlight": _highlighted, "breaks": True}).disable("image")
    parser.validateLink = lambda url: url.lower().startswith(("http://", "https://"))  # type: ignore[method-assign]

    def with_attributes(self: Any, tokens: Any, index: int, options: Any, env: Any) -> Any:
        token = tokens[index]
        token.attrs.pop("style", None)
        if token.tag == "a":
            token.attrs["rel"] = "noreferrer nofollow"
        return self.renderToken(tokens, index, options, env)

    for rule in ("link_open", "th_open", "td_open"):
        parser.add_render_rule(rule, with_attributes)
    return parser


@cache
def _languages() -> frozenset[str]:
    return frozenset(name for _, names, _, _ in get_all_lexers(plugins=False) for name in names)


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False)


def _highlighted(code: str, language: str, attributes: str = "") -> str:
    """Empty tells the parser to escape the code itself."""
    if len(code) > _MAX_HIGHLIGHTED_CHARS or language.lower() not in _languages():
        return ""
    return highlight(code, _lexer(language.lower()), _FORMATTER)


def warm_up() -> None:
    for language in _USUAL_LANGUAGES:
        markdown(f"```{language}\nx = 1\n```")


@lru_cache(maxsize=512)
def markdown(text: str) -> Markup:
    if len(text) > _MAX_MARKDOWN_CHARS:
        return Markup('<p class="typed">{}</p>').format(text)
    return Markup(_parser().render(text))


def line(text: str) -> Markup:
    """One line of Markdown, without a paragraph round it."""
    return Markup(_parser().renderInline(text))


def path(text: str) -> Markup:
    """It wraps after a slash rather than in the middle of a name."""
    return Markup("/<wbr>").join(text.split("/"))


def diff(text: str) -> Markup:
    template = Markup('<span class="{}">{}\n</span>')
    rows = (template.format(_DIFF_CLASSES.get(row[:1], "same"), row) for row in text.split("\n"))
    return Markup().join(rows)


def with_spans(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    parts, done = [], 0
    for start, end in spans:
        parts += [escape(text[done:start]), Markup("<mark>{}</mark>").format(text[start:end])]
        done = end
    return Markup().join([*parts, escape(text[done:])])


def marked(safe: Markup, find: Spans) -> Markup:
    """Mark matches in the text between the tags of HTML that this module made."""
    parts = re.split(r"(<[^>]*>)", str(safe))
    texts = [html.unescape(part) for part in parts[::2]]
    # A match may run across tags, as code does across its colours.
    spans, offset = list(find("".join(texts))), 0
    for index, text in enumerate(texts):
        end = offset + len(text)
        inside = [
            (max(a, offset) - offset, min(b, end) - offset)
            for a, b in spans
            if a < end and b > offset
        ]
        if inside and text.strip():
            parts[index * 2] = with_spans(text, inside)
        offset = end
    return Markup("".join(parts))
