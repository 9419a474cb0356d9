"""Declaring options and arguments, and those that several commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from journal.cli import completion
from journal.config import Config

if TYPE_CHECKING:
    from journal.query.filters import Filters

_NOT_OPTIONS = ("config", "filters", "return")
DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8001
ID_HELP = "A session's id, the start of it, or `last`."
_DATES = "2026-03-01, yesterday, monday, 3d, 2w, 6m, last-week, last-month, 2026-W07 or 2026-02"


class Declared(NamedTuple):
    """What `typer.Option` or `typer.Argument` is given. Declaring one does not import typer."""

    names: tuple[str, ...]
    settings: dict[str, Any]
    is_argument: bool = False


def option(*names: str, **settings: Any) -> Declared:
    return Declared(names, settings)


def flag(name: str, summary: str) -> Declared:
    return option(name, help=summary)


def value(name: str, metavar: str, summary: str, **more: Any) -> Declared:
    """Declare an option that takes a value and has no default to show."""
    return option(name, metavar=metavar, help=summary, show_default=False, **more)


def argument(metavar: str, summary: str, **more: Any) -> Declared:
    """Declare an argument. Unless `more` says so, it has no default to show."""
    settings = {"metavar": metavar, "help": summary, "show_default": False, **more}
    return Declared((), settings, is_argument=True)


Db = Annotated[str | None, value("--db", "FILE", "The journal to use.")]
Json = Annotated[bool, flag("--json", "Print JSON.")]
Yes = Annotated[bool, flag("--yes", "Do not ask for confirmation.")]
Redact = Annotated[bool, flag("--redact", "Mask secrets.")]
NoTools = Annotated[bool, flag("--no-tools", "Leave out tool calls.")]
Limit = Annotated[int, option(min=1, metavar="N", help="How many sessions to show.")]
SessionId = Annotated[
    str,
    argument("ID", ID_HELP, autocompletion=completion.session_ids),
]

# For `ingest` and `watch`
Quiet = Annotated[bool, option("--quiet", "-q", help="Print only new problems.")]
SourcePaths = Annotated[
    list[str] | None,
    argument(
        "[PATH]...", "An agent's folder, a projects folder, one project's folder or one transcript."
    ),
]

# For `serve` and `demo`
Host = Annotated[str, option(metavar="ADDRESS", help="The address to listen on.")]
Port = Annotated[int, option(min=0, max=65535, metavar="N", help="The port. 0 picks a free one.")]
NoOpen = Annotated[bool, flag("--no-open", "Do not open a browser.")]
NoAuth = Annotated[bool, flag("--no-auth", "Do not require a token. Only on loopback.")]


def filters(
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


def annotations(command: Callable[..., Any]) -> dict[str, Any]:
    """List what a command takes. Its `filters` are several options, and its `config` is `--db`."""
    own = command.__annotations__
    listed = own | (filters.__annotations__ if "filters" in own else {}) | {"db": Db}
    return {name: one for name, one in listed.items() if name not in _NOT_OPTIONS}


def call(command: Callable[..., int | None], config: Config, given: dict[str, Any]) -> int | None:
    if "filters" in command.__annotations__:
        chosen = {name: given.pop(name) for name in filters.__annotations__ if name in given}
        given["filters"] = filters(config, **chosen)
    return command(config, **given)
