"""Telling a request that says something from one that only keeps the work going."""

import re

from journal import cjk
from journal.agents.base import Agent
from journal.model.kinds import MessageKind

# `ls`, `1` and `ok go` say nothing about a session. A path or an address on its own does.
MIN_WORDS, MIN_CHARS, MIN_LONE_WORD_CHARS, MIN_CJK_CHARS = 2, 8, 16, 4
_FILLER = frozenset(
    """a again ahead and are carry claude continue do done go going good hello hey hi it keep next
    no now ok okay on please proceed resume sounds sure test thank thanks that there try yeah yep
    yes you""".split()
)
# With the filler, these make up assent and chores, as in "great, can you commit that and push?".
_FOLLOW_UP = (_FILLER - {"test"}) | frozenset(
    """all also alright an apply as awesome b both but c can change changes commit cool correct
    could create did everything exactly fine first for great i i'd is it's just let let's lets lgtm
    like look looks make me nice of one open option or perfect please pls pr push right same second
    see ship should so sorry that's the them then these thing this those thx to too up us we will
    with work works would y yup finding findings issue issues problems suggestions
    bien bitte claro danke dale favor gerne gracias ja mach merci oui por sim sí vale weiter да
    """.split()
)
_CJK_ASSENT = re.compile(
    r"(?:はい|ええ|お願いします|続けて|ください|どうぞ|ありがとう(?:ございます)?|好的?|是的|可以|继续|谢谢|请|吧|네|예|계속|\W)+"
)
# One word is enough after these, as in "create README" and "keep the tests", or if it is a name.
_BEFORE_OBJECT = frozenset("create change make open apply the a an".split())
_NAME = re.compile(r"\w[./_]\w|#[0-9]|.{16}")
# Words that open a request without being part of what it asks.
_POLITE_OPENING = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|so|now|hey|hi|yes|yeah|great|thanks|also|and|please|pls|let's|lets"
    r"|question|(?:can|could|would|will) (?:you|we)|i(?:'d like| want| need) (?:you )?to"
    r"|help me)\b[\s,.:!]+)+"
)
_READ_CHARS = 500


def is_informative(agent: Agent, kind: MessageKind, line: str) -> bool:
    """Does this prompt or command say what a session is about?"""
    if kind == MessageKind.COMMAND:
        if agent.is_housekeeping(line):
            return False
        if line.startswith("/"):
            name, _, line = line[1:].partition(" ")
            if name:
                return len(line) > 1
        else:
            line = line[1:]
    line = agent.replace_attachment_marks(line, "").strip()
    if cjk.has_cjk(line):
        return len(line) >= MIN_CJK_CHARS
    words = line.lower().split()
    if all(word.strip(".,!?") in _FILLER for word in words):
        return False
    return len(line) >= (MIN_CHARS if len(words) >= MIN_WORDS else MIN_LONE_WORD_CHARS)


def says_something(agent: Agent, kind: MessageKind, text: str) -> bool:
    """Does this explain the work that follows it? "yes please" and "commit it" do not."""
    if kind == MessageKind.COMMAND:
        return text.startswith("/") and not agent.is_housekeeping(text)
    text = agent.replace_attachment_marks(text[:_READ_CHARS], "")
    if cjk.has_cjk(text):
        return is_informative(agent, kind, text) and not _CJK_ASSENT.fullmatch(text)
    words = [word.strip(".,!?:;()\"'") for word in text.lower().replace("’", "'").split()]
    own = [at for at, word in enumerate(words) if word not in _FOLLOW_UP and _has_meaning(word)]
    return len(own) >= MIN_WORDS or any(
        _NAME.search(words[at]) or (at and words[at - 1] in _BEFORE_OBJECT) for at in own
    )


def _has_meaning(word: str) -> bool:
    """A bare number only picks one of the choices that were offered."""
    return any(map(str.isalpha, word)) or bool(_NAME.search(word))


def is_chore(request: str) -> bool:
    return bool(re.search(r"(?i)\b(?:commit|push|PR|ship)\b", request[:_READ_CHARS]))


def as_task(request: str) -> str:
    """Turn "ok, can you fix the build? It broke today" into "Fix the build"."""
    text = " ".join(request[:_READ_CHARS].split())
    if text.startswith("/"):
        arguments = text.partition(" ")[2]
        text = arguments if len(arguments.split()) > MIN_WORDS else f"Run {text}"
    if opening := _POLITE_OPENING.match(text):
        text = text[opening.end() :] or text
    first, *_ = re.split(r"(?<=\S{3})[.?!] (?=\S)", text)
    text = (first if len(first.split()) > MIN_WORDS else text).rstrip(".?!: ")
    is_word = text.partition(" ")[0].isalpha()
    return text[0].upper() + text[1:] if is_word else text
