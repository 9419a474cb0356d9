"""Picking out of an agent's reply the sentences that say what happened.

The patterns are English. In another language, a reply's first sentences are taken as they come.
"""

import re
from collections.abc import Iterator

from journal import cjk
from journal.text import one_line

_READ_CHARS = 6000
# A reply with fewer words of its own, such as "Done.", needs an earlier one to explain it.
_MIN_WORDS = 3
# Once there is this much, a sentence that does not fit is left out, and not cut.
_MIN_GIST_CHARS = 50
_MIN_TITLE_WORDS = 5
_CODE = "```"
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_LIST_MARK = re.compile(r"(?:[-*•>]+|[0-9]+[.)])(?: +|$)")
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\s]{1,500}\)")
_EMOJI = re.compile("[\u2600-\u27bf\u2b50\ufe0f\U0001f300-\U0001faff]\u200d? ?")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<! vs\.)(?<!\.\.)(?<!etc\.) +|(?<=[。！？])"
)
# What it is about to do, which is no outcome.
_LEAD_IN = r"(?i)(?:(?:ok(?:ay)?|now|next|first|then|so|good|great|right|got it|finally|and)\W+)*"
_ANNOUNCEMENT = re.compile(
    rf"{_LEAD_IN}(?:let me (?!know)|let's |i'm going to |i need to |time to )"
    r"|(?:now|next),? i(?:'ll| will) |now \w+ing (?:the|it|a) |\w+ing .{0,80}\bnow\.$"
)
_INTENTION = re.compile(
    rf"{_LEAD_IN}(?:i'll|i will) |.{{0,200}}\blet me (?!know)|(?:now|\w+ing) .*(?::|…|\.\.\.)$"
)
_PLEASANTRY = re.compile(
    r"(?i)(?:perfect|great|excellent|sure|got it|ok(?:ay)?|good (?:question|call|catch|instinct)"
    r"|you're (?:absolutely )?right(?: to \w+ \w+)?|you're welcome|glad to help|no problem"
    r"|now i (?:have|see|understand) .*|i now have .*|(?:let me know|feel free).*"
    r"|here(?:'s| is| are) [^:]*|(?:\w+ )?summary(?: of .{0,40})?|[0-9]+)\W*"
)
# What follows this is the report, and what came before it was an aside.
_DONE = re.compile(r"(?i)(?:all )?done[.!]")
# A remark in the middle of a turn counts as an outcome only with one of these.
_RESULT = re.compile(
    r"(?i)\b(?:(?<!to )pass(?:es|ed|ing)?|fixed|green|clean|works|done|completed?|finished"
    r"|added|removed|implemented|created|updated|renamed|resolved|merged|pushed|committed|built"
    r"|wrote|found|cause[ds]?|because)\b"
)
_FAILURE = re.compile(
    r"(?i)\b(?:i (?:could ?not|couldn't|can ?not|can't|was(?:n't| not) able to|was unable to)"
    r"(?! find any)|(?:i'm|i am) (?:blocked|stuck)|still (?:fail|broken)"
    r"|not (?:yet )?(?:fixed|solved|working)|nothing was committed)"
)
_NEXT_STEP = re.compile(r"(?i)next(?: step| action| up)?(?::| is(?: to)?|,) +(.+)")
_CONDITION = re.compile(r"(?i),? (?:if you (?:want|like)|when (?:you're )?ready|pending your .*)$")
# A step that speaks to the reader, or is only an option, does not belong in their own notes.
_ABOUT_READER = r"(?i)\byour?\b|^(?:optionally|await|wait|none|nothing)"


def gist(reply: str, length: int, *, only_results: bool = False) -> str:
    """Return its first sentences that report something, or "" if it has none."""
    found = [one for one in _statements(reply) if not only_results or _RESULT.search(one)]
    done_at = next((at for at, one in enumerate(found[:-1]) if _DONE.fullmatch(one)), -1)
    text = ""
    for sentence in found[done_at + 1 :]:
        longer = f"{text} {sentence}".strip()
        if len(longer) > length:
            return _closed(text if len(text) > _MIN_GIST_CHARS else one_line(longer, length))
        text = longer
    return _closed(text)


def is_substantial(text: str) -> bool:
    return len(text.split()) >= _MIN_WORDS or cjk.has_cjk(text)


def announces_more(reply: str) -> bool:
    """Does it stop on what it was about to do, as "Now let me commit:" does?"""
    if reply.rstrip().endswith((":", "：")):
        return True
    last_line = next(reversed(last_lines(reply)), "")
    return not is_list_item(last_line) and any(map(_ANNOUNCEMENT.match, sentences(last_line)[-1:]))


def reports_result(text: str) -> bool:
    return bool(_RESULT.search(text))


def reports_failure(text: str) -> bool:
    return bool(_FAILURE.search(text))


def next_step(recap: str) -> str:
    """Return the step that a recap says comes next, or "" if it names none."""
    steps = (_NEXT_STEP.match(sentence) for sentence in _statements(recap))
    step = _CONDITION.sub("", next((step[1].rstrip(".") for step in steps if step), ""))
    return "" if re.search(_ABOUT_READER, step) else step[:1].upper() + step[1:]


def _closed(text: str) -> str:
    return f"{text[:-1]}." if text.endswith(":") else text


def _prose(reply: str) -> str:
    return f"\n{_CODE}\n".join(_COMMENT.sub("", reply).split(_CODE)[::2])


def last_lines(reply: str) -> list[str]:
    """Return the lines at its end that are not blank, after any code block."""
    return _lines(_COMMENT.sub("", reply[-_READ_CHARS:]).rpartition(_CODE)[2])


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def is_list_item(line: str) -> bool:
    return bool(_LIST_MARK.match(line))


def sentences(line: str) -> list[str]:
    line = " ".join(line.split())
    if mark := _LIST_MARK.match(line):
        line = line[mark.end() :]
    line = _EMOJI.sub("", _LINK.sub(r"\1", line.replace("**", "")))
    return [sentence.strip() for sentence in _SENTENCE_END.split(line) if sentence.strip()]


def _statements(reply: str) -> Iterator[str]:
    """Yield its sentences without code, tables, labels, pleasantries, intentions and questions."""
    lines = _lines(_prose(reply[:_READ_CHARS]))
    is_at_start = True
    for line, following in zip(lines, [*lines[1:], _CODE], strict=False):
        if heading := re.match(r"#+ +", line):
            # Most headings only name a section.
            line = line[heading.end() :]
            is_title = is_at_start and len(line.split()) >= _MIN_TITLE_WORDS
            line = line if (is_title or _RESULT.search(line)) and "What" not in line else ""
        if line.startswith("|") or not any(map(str.isalnum, line)):
            continue
        # The start of each item in a list says more than the whole of its first.
        for sentence in sentences(line)[: 1 if is_list_item(line) else None]:
            is_intention = _ANNOUNCEMENT.match(sentence) or _INTENTION.match(sentence)
            if is_intention or _PLEASANTRY.fullmatch(sentence):
                continue
            if sentence[-1] in ":：":
                is_dangling = following.startswith((_CODE, "|", "#"))
                is_label = not is_substantial(sentence) or sentence.lower().startswith("what ")
                if is_label or (is_dangling and not _RESULT.search(sentence)):
                    continue
                sentence = _closed(sentence) if is_dangling else sentence
            if sentence[-1] not in "?？" and sentence[0] != "…":
                is_at_start = False
                yield sentence if sentence[-1] in ".:!。！：" else f"{sentence}."
