"""Which sessions are set aside as trivial. The config file can change each threshold."""

from typing import NamedTuple

from journal.config import Config

MIN_USER_MESSAGES = 2
MIN_ASSISTANT_TEXT_CHARS = 200
# Scripted runs do real work from one prompt. 0 turns this exception off.
SUBSTANTIAL_TOOL_CALLS = 10


class Thresholds(NamedTuple):
    min_user_messages: int
    min_assistant_text_chars: int
    substantial_tool_calls: int

    @classmethod
    def of(cls, config: Config) -> "Thresholds":
        defaults = (MIN_USER_MESSAGES, MIN_ASSISTANT_TEXT_CHARS, SUBSTANTIAL_TOOL_CALLS)
        chosen = (getattr(config, name) for name in cls._fields)
        return cls(*(d if c is None else c for c, d in zip(chosen, defaults, strict=True)))

    def is_trivial(self, prompts: int, reply_chars: int | None, tool_calls: int) -> bool:
        """`reply_chars` is None where only the prompts are known."""
        if 0 < self.substantial_tool_calls <= tool_calls:
            return False
        is_terse = reply_chars is not None and reply_chars < self.min_assistant_text_chars
        return prompts < self.min_user_messages or is_terse
