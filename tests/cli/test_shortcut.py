"""The shortcut past typer must read a command line just as typer does, or leave it alone."""

import random
import subprocess
import sys
from importlib import import_module
from typing import get_args

import pytest
import typer

from journal.cli import app, options, shortcut

ODD_WORDS = ["a", "b c", "", "0", "7", "٣", "date", "-", "--", "-x", "-5", "--help", "--limit=3"]


def declared(name):
    command = import_module(f"journal.cli.{shortcut.COMMANDS[name]}").command
    annotations = options.annotations(command)
    flags = [
        flag
        for key, annotation in annotations.items()
        if not (one := get_args(annotation)[1]).is_argument
        for flag in one.names or [f"--{key}"]
    ]
    return command, flags


@pytest.mark.parametrize("name", shortcut.COMMANDS)
def test_what_it_takes_means_the_same_to_typer(name):
    command, flags = declared(name)
    theirs, chance = app.build().commands[name], random.Random(name)
    defaults, taken = theirs.make_context(name, []).params, 0

    for _ in range(1500):
        words = [chance.choice(chance.choice([flags, ODD_WORDS[:7], ODD_WORDS])) for _ in range(5)]
        words = words[: chance.randrange(6)]
        if (given := shortcut.parse(command, words)) is None:
            continue
        taken += bool(words)
        context = theirs.make_context(name, list(words))
        ours = {key: tuple(one) if isinstance(one, list) else one for key, one in given.items()}
        assert (context.params, context.args) == (defaults | ours, []), words

    assert taken > 20


@pytest.mark.parametrize("words", [["--limit", "0"], ["--limit", "x"], ["--tool"], ["--sort", "x"]])
def test_a_mistake_is_left_to_typer(words):
    assert shortcut.parse(declared("search")[0], words) is None
    with pytest.raises(typer.TyperException):
        app.build().commands["search"].make_context("search", words)


@pytest.mark.parametrize(
    "words", [["ingest", "--quiet"], ["search", "pool", "--since", "2w"], ["hook", "--wait", "0"]]
)
def test_the_commonest_command_lines_do_not_import_typer(journal, transcript, words):
    journal.ingest(transcript.chat("why does the pool leak?"))
    command = [sys.executable, "-X", "importtime", "-m", "journal", *words, "--db", journal.db]

    imports = subprocess.run(command, input="{}", capture_output=True, text=True).stderr

    assert "journal.config" in imports
    assert "typer" not in imports
