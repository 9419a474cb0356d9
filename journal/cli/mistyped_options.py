"""Noticing a mistyped option, where a command takes unknown options as text."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from journal.cli.terminal import output

# By difflib's measure, `sinse` is 0.8 like `since`, and `all-refs` 0.55 like `all`.
_MIN_LIKENESS = 0.8


def warn(arguments: Sequence[str], options: Iterable[str]) -> None:
    names = [option[2:] for option in options if option.startswith("--")]
    for argument in takewhile(lambda argument: argument != "--", arguments):
        name = argument[2:].partition("=")[0]
        if argument.startswith("--") and name not in names:
            from difflib import get_close_matches

            for meant in get_close_matches(name, names, 1, _MIN_LIKENESS):
                output.warning(f"--{name} was taken as text. Did you mean --{meant}?")
