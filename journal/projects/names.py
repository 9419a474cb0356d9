"""The short names of projects."""

from collections import defaultdict

from journal import paths


def unique_names(projects: list[str]) -> dict[str, str]:
    """Name each project by its folder, with as many folders above as it takes to tell it apart."""
    names: dict[str, str] = {}
    unnamed, depth = projects, 1
    while unnamed:
        by_name = defaultdict(list)
        for project in unnamed:
            parts = paths.parts(project)
            # The top of a disk or of a drive goes by its whole path.
            is_whole = depth > len(parts) or (len(parts) == 1 and paths.is_windows(project))
            by_name[project if is_whole else "/".join(parts[-depth:])].append(project)
        names |= {group[0]: name for name, group in by_name.items() if len(group) == 1}
        unnamed, depth = [project for project in unnamed if project not in names], depth + 1
    return names
