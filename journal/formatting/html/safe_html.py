"""Turning untrusted text into HTML. Each function escapes the text before it adds any tags."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name

# Longer text is shown plain: lexers and the Markdown parser can be slow on hostile input.
_MAX_HIGHLIGHTED_CHARS = 6000
_MAX_MARKDOWN_CHARS = 60_000
_COMMON_LANGUAGES = ("bash", "go", "python", "json", "js", "ts", "yaml", "diff", "sql", "rust")
_TAG = re.compile(r"(<[^>]*>)")
_FORMATTER = HtmlFormatter(nowrap=True, classprefix="t-")


@cache
def _parser() -> MarkdownIt:
    # The js-default preset escapes raw HTML. Images are off, since they would load from any URL.
    parser = MarkdownIt("js-default", {"highlight": _highlight_code, "breaks": True}).disable(
        "image"
    )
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


def _highlight_code(code: str, language: str, attributes: str = "") -> str:
    """Return the code with syntax colours, or "" to have the parser escape it instead."""
    if len(code) > _MAX_HIGHLIGHTED_CHARS or language.lower() not in _languages():
        return ""
    return highlight(code, _lexer(language.lower()), _FORMATTER)


def warm_up() -> None:
    """Load the parser and the most used lexers."""
    for language in _COMMON_LANGUAGES:
        markdown(f"```{language}\nx = 1\n```")


@lru_cache(maxsize=512)
def markdown(text: str) -> Markup:
    if len(text) > _MAX_MARKDOWN_CHARS:
        return Markup('<p class="typed">{}</p>').format(text)
    return Markup(_parser().render(text))


def inline_markdown(text: str) -> Markup:
    """Render one line of Markdown without an enclosing paragraph."""
    return Markup(_parser().renderInline(text))


def path(text: str) -> Markup:
    """Render a path so that it wraps after a slash, and not in the middle of a name."""
    return Markup("/<wbr>").join(text.split("/"))


def folder_and_name(text: str) -> Markup:
    """Render a path so that a narrow line cuts its folders, and not its name."""
    folder, name = re.split(r"(?=[^/\\]*\Z)", text, maxsplit=1)
    return Markup('<span class="folder">{}</span><span>{}</span>').format(folder, name)


def lines(text: str, classes: Mapping[str, str]) -> Markup:
    """Put each line in a span, with the class that its first character has in `classes`."""
    template = Markup('<span class="{}">{}\n</span>')
    rows = (template.format(classes.get(row[:1], "same"), row) for row in text.split("\n"))
    return Markup().join(rows)


def with_highlights(
    text: str, spans: Iterable[tuple[int, int]], attributes: Mapping[int, Markup] | None = None
) -> Markup:
    """Escape plain text, and put each span in a `<mark>`, with the `attributes` for its start."""
    parts, done = [], 0
    for start, end in spans:
        own = (attributes or {}).get(start, "")
        parts += [
            escape(text[done:start]),
            Markup("<mark{}>{}</mark>").format(own, text[start:end]),
        ]
        done = end
    return Markup().join([*parts, escape(text[done:])])


def text_of(rendered: Markup) -> str:
    """Return the text in HTML that this module rendered."""
    return "".join(map(html.unescape, _TAG.split(str(rendered))[::2]))


def highlighted(
    rendered: Markup, spans: Sequence[tuple[int, int]], attributes: Mapping[int, Markup]
) -> Markup:
    """Mark spans of `text_of(rendered)`. One may cross tags, as in code with syntax colours."""
    parts, text_start = _TAG.split(str(rendered)), 0
    for index, text in enumerate(map(html.unescape, parts[::2])):
        text_end = text_start + len(text)
        inside = [
            (max(start, text_start) - text_start, min(end, text_end) - text_start)
            for start, end in spans
            if start < text_end and end > text_start
        ]
        if inside and text.strip():
            here = {start - text_start: own for start, own in attributes.items()}
            parts[index * 2] = with_highlights(text, inside, here)
        text_start = text_end
    return Markup("".join(parts))
