"""Which repositories are clones of one, and which of them gives the project its path."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from journal import paths
from journal.model.sources import Clone, SeenRepository

# A URL, or `host:path` as scp has it. Credentials end at the last @, whatever else they hold.
_ADDRESS = r"(?s)(?:[\w+.-]+://(?:.*@)?(?P<host>[^/]*?)(?::\d*)?/|(?:.*@)?(?P<scp>[^/:]+):)([^?#]*)"


def origin_name(url: str, repository: str) -> str:
    """Give a remote one spelling, without its credentials: `github.com/acme/shop`, or a path."""
    address = re.match(_ADDRESS, url)
    if url.startswith("file://") or paths.is_absolute(url) or ":" not in url:
        path = paths.join(repository, url.removeprefix("file://"))
        return re.sub(r"[/\\]\.git$", "", path)
    if address is None:
        return ""
    path = address[3].strip("/").removesuffix(".git")
    return f"{address['host'] or address['scp']}/{path}".lower() if path else ""


def fold(repositories: Iterable[SeenRepository], aliases: Mapping[str, str]) -> set[Clone]:
    """Aliases win: what they send elsewhere is left out, and what they name stays a project."""
    by_path = {one.path: one for one in sorted(repositories, key=lambda one: one.is_here)}
    groups = defaultdict(list)
    for one in by_path.values():
        if aliases.keys().isdisjoint(paths.ancestors(one.path)):
            groups[_first_origin(one, by_path)].append(one)
    named = set(aliases.values())
    found = set()
    for origin, group in groups.items():
        main = min(group, key=lambda one: (one.path not in named, *_preference(one, origin)))
        found |= {
            Clone(one.path, origin, one.path if one.path in named else main.path, one.since)
            for one in group
            if one.origin or group[1:]
        }
    return found


def _first_origin(repository: SeenRepository, by_path: Mapping[str, SeenRepository]) -> str:
    """A clone of a clone on the same disk has that one's origin."""
    chain = [repository.path]
    while (known := by_path.get(chain[-1])) and known.origin:
        if known.origin in chain:
            return min(chain[chain.index(known.origin) :])
        chain.append(known.origin)
    return chain[-1]


def _preference(one: SeenRepository, origin: str) -> tuple[object, ...]:
    """The lowest is the clone that its owner would most likely call the repository."""
    name = paths.name(origin).removesuffix(".git")
    is_named_so = paths.name(one.path).lower() == name.lower()
    # A folder that was used for another repository too would bring that one's sessions along.
    drawbacks = (bool(one.since), not one.is_here, one.is_gone, paths.is_temporary(one.path))
    return *drawbacks, not is_named_so, len(one.path), one.path
