"""Laying out the preview of the selected session: its hits, or how it began and ended."""

from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from journal.cli.picker.lines import cell, flat, rule, wrapped
from journal.cli.picker.listing import Row
from journal.formatting import display
from journal.search import Hit
from journal.text import count

# Yellow, which `journal search` uses, is hard to read on a light background.
_MATCH_STYLE = "bold magenta"
_MAX_LABEL_WIDTH = 22
_GAP = "  "
# A snippet's match may be on its second line, so it is better to show fewer than to cut each.
_MIN_LINES_EACH = 2


class _Item(NamedTuple):
    label: str
    text: Text


def draw(row: Row, width: int, height: int) -> list[Text]:
    space = height - 1
    items = _items(row)[: max(space // _MIN_LINES_EACH, 1)]
    longest_label = max((cell_len(item.label) for item in items), default=0)
    label_width = max(min(longest_label, _MAX_LABEL_WIDTH, width // 4), 1)
    text_width = width - label_width - len(_GAP)

    lines = [rule(_heading(row, hits_shown=min(len(items), len(row.hits))), width)]
    needs = [len(wrapped(item.text, text_width, space)) for item in items]
    for item, share in zip(items, _share_out(space, needs), strict=True):
        for number, line in enumerate(wrapped(item.text, text_width, share)):
            label = cell("" if number else item.label, label_width)
            lines.append(Text.assemble((label, "cyan"), _GAP, line))
    return lines


def _heading(row: Row, hits_shown: int) -> str:
    facts = [row.short_id]
    if hits_shown < row.hit_count:
        facts.append(f"{hits_shown} of {count(row.hit_count, 'hit')}")
    elif row.hit_count:
        facts.append(count(row.hit_count, "hit"))
    return " · ".join([*facts, *display.session_size(row.session), *display.labels(row.session)])


def _items(row: Row) -> list[_Item]:
    items = [_Item(display.hit_label(hit, row.session.id), _snippet(hit)) for hit in row.hits]
    if row.ends:
        ends = {
            "outcome": display.subtitle(row.session),
            "asked": row.ends.opening_request,
            "last reply": row.ends.last_reply,
        }
        items += [_Item(label, Text(flat(text))) for label, text in ends.items() if text]
    return items


def _snippet(hit: Hit) -> Text:
    # Each piece is made printable alone, since removing characters would shift the highlights.
    text, done = Text(), 0
    for start, end in hit.highlights:
        text.append(flat(hit.snippet[done:start]))
        text.append(flat(hit.snippet[start:end]), _MATCH_STYLE)
        done = end
    return text.append(flat(hit.snippet[done:]))


def _share_out(space: int, needs: list[int]) -> list[int]:
    """Deal lines to the items in turn, until each has what it needs or none is left."""
    shares = [0] * len(needs)
    for line in range(max(needs, default=0)):
        for index, need in enumerate(needs):
            if line < need and sum(shares) < space:
                shares[index] += 1
    return shares
