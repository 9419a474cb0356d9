"""Finding the agents: each module or package in this folder whose `AGENT` is one."""

from functools import cache
from importlib import import_module

from journal import agents
from journal.agents.base import Agent
from journal.errors import JournalError

# The agent whose sessions are read without being asked for.
DEFAULT = "claude-code"
_SUPPORT_MODULES = ("base", "capabilities", "common", "registry")


@cache
def names() -> list[str]:
    """List every agent. A module whose name starts with an underscore is none."""
    import pkgutil

    modules = (module.name for module in pkgutil.iter_modules(agents.__path__))
    found = (name for name in modules if name not in _SUPPORT_MODULES and name[0] != "_")
    return sorted(name.replace("_", "-") for name in found)


def knows(name: str) -> bool:
    # Listing the agents takes imports that most commands do not need.
    return name == DEFAULT or name in names()


@cache
def get(name: str) -> Agent:
    if not knows(name):
        raise JournalError(
            f"This release of journal does not know the agent {name!r}. "
            "Upgrade claude-code-journal to read its sessions."
        )
    agent: Agent = import_module(f"{agents.__name__}.{name.replace('-', '_')}").AGENT
    return agent


def find(typed: str) -> Agent | None:
    """Take an agent's name, its product's or its speaker's, in any case: `claude` will do."""
    wanted = typed.strip().casefold()
    if wanted in names():
        return get(wanted)
    names_of = ((one, (one.name, one.title, one.speaker)) for one in every())
    return next((one for one, own in names_of if wanted in map(str.casefold, own)), None)


def named(typed: str) -> Agent:
    if agent := find(typed):
        return agent
    raise JournalError(f"No agent is called {typed}. The agents are {', '.join(names())}.")


def title_of(name: str) -> str:
    """The sessions of an agent that only a later release knows can still be listed."""
    return get(name).title if knows(name) else name


def default() -> Agent:
    return get(DEFAULT)


def every() -> list[Agent]:
    return [get(name) for name in names()]


def others() -> list[Agent]:
    """List all but the default agent, which takes any path or id and so is asked last."""
    return [get(name) for name in names() if name != DEFAULT]
