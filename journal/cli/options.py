"""The options that commands share.

A command asks for `config: Config` or `filters: Filters`, and `expand` gives it the options that
those are made from.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from journal import config as configuration
from journal.cli import completion, output
from journal.config import Config

if TYPE_CHECKING:
    from journal.query.filters import Filters

_DATES = "2026-03-01, today, yesterday, monday, 3d, 2w or 6m"

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]
Redact = Annotated[bool, typer.Option("--redact", help="Mask secrets.")]
SessionId = Annotated[
    str,
    typer.Argument(
        metavar="ID",
        help="A session's id, or the start of it.",
        autocompletion=completion.session_ids,
    ),
]


def group(summary: str, *, completes: bool = False) -> typer.Typer:
    return typer.Typer(
        help=summary,
        add_completion=completes,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def text(flag: str, metavar: str, summary: str, **more: Any) -> Any:
    return typer.Option(flag, metavar=metavar, help=summary, show_default=False, **more)


def several(metavar: str, summary: str, **more: Any) -> Any:
    return typer.Argument(metavar=metavar, help=summary, show_default=False, **more)


def _config(
    db: Annotated[str | None, text("--db", "FILE", "The journal to use.")] = None,
) -> Config:
    return configuration.load(db)


def _filters(
    config: Config,
    project: Annotated[
        str | None,
        text(
            "--project",
            "PROJECT",
            "Only this project: a name, a path or an encoded folder name.",
            autocompletion=completion.projects,
        ),
    ] = None,
    here: Annotated[
        bool, typer.Option("--here", help="Only the current directory's project.")
    ] = False,
    since: Annotated[str | None, text("--since", "DAY", f"From this day: {_DATES}.")] = None,
    until: Annotated[str | None, text("--until", "DAY", "Up to and including this day.")] = None,
    branch: Annotated[str | None, text("--branch", "NAME", "Only sessions on this branch.")] = None,
    tag: Annotated[list[str] | None, text("--tag", "NAME", "Only sessions with this tag.")] = None,
    starred: Annotated[bool, typer.Option("--starred", help="Only starred sessions.")] = False,
    machine: Annotated[
        str | None, text("--machine", "NAME", "Only this machine's sessions.")
    ] = None,
    all_: Annotated[bool, typer.Option("--all", help="Trivial sessions too.")] = False,
) -> "Filters":
    from journal.query import dates
    from journal.query.filters import Filters

    root = None
    if here:
        from journal.projects.current_project import project_path

        root = project_path(config.aliases)
    days = dates.between(since, until)
    return Filters(project, root, days, branch, tag or (), starred, machine, all_)


def expand(command: Callable[..., int | None]) -> Callable[..., int | None]:
    own = dict(inspect.signature(command).parameters)
    own.pop("config")
    filtering = dict(inspect.signature(_filters).parameters) if own.pop("filters", None) else {}
    filtering.pop("config", None)

    @wraps(command)
    def run(db: str | None, **given: Any) -> int | None:
        config = _config(db)
        if filtering:
            given["filters"] = _filters(config, **{name: given.pop(name) for name in filtering})
        try:
            return command(config, **given)
        except BrokenPipeError:
            # Whoever was reading has all that they wanted.
            output.abandon_stdout()
            return 0

    parameters = [
        *own.values(),
        *filtering.values(),
        *inspect.signature(_config).parameters.values(),
    ]
    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
