"""Giving commands to typer, which reads their options from a function's signature."""

import sys
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args

import typer

from journal.cli import mistyped_options, options
from journal.cli.context import load_config
from journal.cli.options import Declared

_Command = Callable[..., int | None]


def group(summary: str, *, add_completion: bool = False) -> typer.Typer:
    """Return a group of commands whose help is plain text, which needs no import of rich."""
    return typer.Typer(
        help=summary,
        add_completion=add_completion,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def with_shared(command: _Command) -> _Command:
    """Adapt a command whose `config` stands for `--db`, and `filters` for the filters' options."""

    @wraps(command)
    def run(context: typer.Context, db: str | None, **given: Any) -> int | None:
        if context.ignore_unknown_options:
            known = (name for parameter in context.command.params for name in parameter.opts)
            mistyped_options.warn(sys.argv[1:], known)
        return options.call(command, load_config(context), given)

    known = {**signature(options.filters).parameters, **signature(command).parameters}
    known["db"] = Parameter("db", Parameter.KEYWORD_ONLY, default=None, annotation=options.Db)
    parameters = [known[name] for name in options.annotations(command)]
    context = Parameter("context", Parameter.KEYWORD_ONLY, annotation=typer.Context)
    return _with_parameters(run, [*parameters, context])


def callback(function: _Command) -> _Command:
    """Adapt the function that runs when a group is given no subcommand."""
    return _with_parameters(function, list(signature(function).parameters.values()))


def _with_parameters(function: _Command, parameters: list[Parameter]) -> _Command:
    # Only keyword parameters can be put in any order.
    adapted = [
        one.replace(kind=Parameter.KEYWORD_ONLY, annotation=_in_typer_terms(one.annotation))
        for one in parameters
    ]
    function.__signature__ = Signature(adapted)  # type: ignore[attr-defined]
    function.__annotations__ = {one.name: one.annotation for one in adapted}
    return function


def _in_typer_terms(annotation: Any) -> Any:
    match get_args(annotation):
        case kind, Declared(names, settings, is_argument):
            return Annotated[
                kind, (typer.Argument if is_argument else typer.Option)(*names, **settings)
            ]
    return annotation
