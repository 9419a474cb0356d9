"""The options and arguments that several commands share."""

import sys
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Annotated, Any

import typer

from journal.cli import completion, mistyped_options
from journal.cli.context import load_config
from journal.config import Config

if TYPE_CHECKING:
    from journal.query.filters import Filters

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8001
ID_HELP = "A session's id, the start of it, or `last`."
_DATES = "2026-03-01, yesterday, monday, 3d, 2w, 6m, last-week, last-month, 2026-W07 or 2026-02"


def group(summary: str, *, add_completion: bool = False) -> typer.Typer:
    """Return a group of commands whose help is plain text, which needs no import of rich."""
    return typer.Typer(
        help=summary,
        add_completion=add_completion,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def flag(name: str, summary: str) -> Any:
    return typer.Option(name, help=summary)


def value(name: str, metavar: str, summary: str, **more: Any) -> Any:
    """Declare an option that takes a value and has no default to show."""
    return typer.Option(name, metavar=metavar, help=summary, show_default=False, **more)


def argument(metavar: str, summary: str, **more: Any) -> Any:
    """Declare an argument that has no default to show."""
    return typer.Argument(metavar=metavar, help=summary, show_default=False, **more)


Db = Annotated[str | None, value("--db", "FILE", "The journal to use.")]
Json = Annotated[bool, flag("--json", "Print JSON.")]
Yes = Annotated[bool, flag("--yes", "Do not ask for confirmation.")]
Redact = Annotated[bool, flag("--redact", "Mask secrets.")]
NoTools = Annotated[bool, flag("--no-tools", "Leave out tool calls.")]
Limit = Annotated[int, typer.Option(min=1, metavar="N", help="How many sessions to show.")]
SessionId = Annotated[
    str,
    argument("ID", ID_HELP, autocompletion=completion.session_ids),
]

# For `ingest` and `watch`
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print only new problems.")]
SourcePaths = Annotated[
    list[str] | None,
    argument(
        "[PATH]...", "An agent's folder, a projects folder, one project's folder or one transcript."
    ),
]

# For `serve` and `demo`
Host = Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")]
Port = Annotated[
    int, typer.Option(min=0, max=65535, metavar="N", help="The port. 0 picks a free one.")
]
NoOpen = Annotated[bool, flag("--no-open", "Do not open a browser.")]
NoAuth = Annotated[bool, flag("--no-auth", "Do not require a token. Only on loopback.")]


def _filters(
    config: Config,
    project: Annotated[
        str | None,
        value(
            "--project",
            "PROJECT",
            "Only this project: a name, a path or an encoded folder name.",
            autocompletion=completion.projects,
        ),
    ] = None,
    here: Annotated[bool, flag("--here", "Only the current directory's project.")] = False,
    since: Annotated[str | None, value("--since", "DAY", f"From this day: {_DATES}.")] = None,
    until: Annotated[str | None, value("--until", "DAY", "Up to and including this day.")] = None,
    branch: Annotated[
        str | None,
        value("--branch", "NAME", "Only sessions on this branch, or on any like 'fix/*'."),
    ] = None,
    tag: Annotated[list[str] | None, value("--tag", "NAME", "Only sessions with this tag.")] = None,
    starred: Annotated[bool, flag("--starred", "Only starred sessions.")] = False,
    machine: Annotated[
        str | None, value("--machine", "NAME", "Only this machine's sessions.")
    ] = None,
    agent: Annotated[
        str | None,
        value(
            "--agent",
            "NAME",
            "Only this coding agent's sessions, such as claude-code or codex.",
            autocompletion=completion.agents,
        ),
    ] = None,
    include_trivial: Annotated[bool, flag("--all", "Include trivial sessions.")] = False,
) -> "Filters":
    from journal.query import dates
    from journal.query.filters import Filters

    project_path = None
    if here:
        from journal.projects import current_project

        project_path = current_project.project_path(config.aliases)
    return Filters(
        project=project,
        here=project_path,
        days=dates.between(since, until),
        branch=branch,
        tags=tag or (),
        starred=starred,
        machine=machine,
        agent=agent,
        include_trivial=include_trivial,
    )


def with_shared(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Adapt a command for typer, which reads the options from a function's signature.

    The command's `config` parameter becomes `--db`. Its `filters` parameter, if it has one, becomes
    the options of `_filters`.
    """
    own = _parameters(command)
    filtering = _parameters(_filters) if own.pop("filters", None) else {}

    @wraps(command)
    def run(context: typer.Context, db: str | None, **given: Any) -> int | None:
        if context.ignore_unknown_options:
            known = (name for parameter in context.command.params for name in parameter.opts)
            mistyped_options.warn(sys.argv[1:], known)
        config = load_config(context)
        if filtering:
            given["filters"] = _filters(config, **{name: given.pop(name) for name in filtering})
        return command(config, **given)

    parameters = [
        *own.values(),
        *filtering.values(),
        Parameter("db", Parameter.KEYWORD_ONLY, default=None, annotation=Db),
        Parameter("context", Parameter.KEYWORD_ONLY, annotation=typer.Context),
    ]
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameters(function: Callable[..., Any]) -> dict[str, Parameter]:
    """Return all but `config`, made keyword-only so that they can be put in any order."""
    return {
        name: parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, parameter in signature(function).parameters.items()
        if name != "config"
    }
