"""Index terms for scripts that are written without spaces.

SQLite's tokenizer takes a whole run of Chinese, Japanese or Korean, and any Latin word touching it,
as one token. Overlapping character pairs make a word of any length a phrase in the index. Thai
and Lao have the same need, and count as CJK here.
"""

import re
import unicodedata
from functools import cache

_RANGES = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd"
    "\u1100-\u11ff\u3005-\u3007\u3041-\u3096\u3099\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff"
    "\u3131-\u318e\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
# In UTF-8, no character of those ranges starts with one of these bytes.
_NOT_LEADS = bytes(set(range(256)) - {0xE0, 0xE1, *range(0xE3, 0xEE), 0xEF, 0xF0})


@cache
def _runs() -> re.Pattern[str]:
    return re.compile(f"([{_RANGES}]+)")


def has_cjk(text: str) -> bool:
    if text.isascii() or not text.encode().translate(None, _NOT_LEADS):
        return False
    return _runs().search(text) is not None


def split(text: str) -> list[str]:
    """Split text into pieces, with other scripts at even indexes and runs of CJK at odd ones."""
    return _runs().split(unicodedata.normalize("NFKC", text))


def pairs(run: str) -> list[str]:
    return [run[index : index + 2] for index in range(len(run) - 1)]


def terms(text: str) -> str:
    """Return the words that the index needs beyond `text` itself. Results can be concatenated."""
    if not has_cjk(text):
        return ""
    words: list[str] = []
    for line in filter(has_cjk, text.splitlines()):
        for index, piece in enumerate(split(line)):
            # The last character stands alone, so that every character starts some term.
            words += [*pairs(piece), piece[-1]] if index % 2 else piece.split()
    return " ".join(words) + " "
