"""Where Claude Code looks for a session, and the command that continues one."""

import os
from collections.abc import Iterator
from pathlib import Path

from journal import files, paths
from journal.agents.claude_code import accounts, discovery, layout
from journal.agents.claude_code.launch_dirs import LAUNCH_DIRS
from journal.model.sessions import Launch, ResumeCommand, TranscriptCopy


def find_transcripts(launch: Launch) -> list[TranscriptCopy]:
    """Look in each account, the session's own first, and wherever else it has been seen."""
    known = (source.parent for source in launch.sources)
    folders = [_account(launch), *filter(None, map(_config_folder, launch.seen_here))]
    folders += [*known, *accounts.config_folders()]
    found = [
        path
        for folder in dict.fromkeys(folders)
        for path in accounts.transcripts_of(launch.session_id, folder / layout.PROJECTS_FOLDER)
    ]
    found.sort(key=lambda path: path not in launch.seen_here[:1])
    found += [path for path in launch.seen_here if path.stem == launch.session_id]
    unique: dict[Path, Path] = {}
    for path in filter(os.path.isfile, found):
        unique.setdefault(files.identity(path), path)
    name = f"{launch.session_id}{layout.TRANSCRIPT_SUFFIX}"
    own = dict.fromkeys(p.parent / name for p in launch.seen_here if _account_of(p, launch))
    set_aside = (copy for path in own for copy in discovery.set_aside_copies(path))
    return [
        *(_describe(path, launch) for path in unique.values()),
        *(TranscriptCopy(path, is_in_account=False) for path in set_aside),
    ]


def _describe(copy: Path, launch: Launch) -> TranscriptCopy:
    own, account = next(_accounts(launch), None), _account_of(copy, launch)
    is_own = own is None or (account is not None and _share_sessions(account, own))
    return TranscriptCopy(copy, account is not None, is_own)


def _share_sessions(one: Path, other: Path) -> bool:
    return files.is_same(one / layout.PROJECTS_FOLDER, other / layout.PROJECTS_FOLDER)


def restore_folder(launch: Launch, chosen: Path | None) -> Path:
    """In a `projects` folder, the files go in the folder of the session's launch directory."""
    if chosen is None:
        for path in filter(None, [launch.transcript, *launch.seen_here]):
            if _account_of(path, launch):
                return path.parent
    folder = chosen or _account(launch) / layout.PROJECTS_FOLDER
    if folder.name != layout.PROJECTS_FOLDER:
        return folder
    if LAUNCH_DIRS.is_encoded(launch.launch_dir):
        return folder / launch.launch_dir
    return folder / LAUNCH_DIRS.encode(launch.project_path)


def command(launch: Launch) -> ResumeCommand:
    directory = _directory(launch)
    if launch.transcript and not _is_found_by_id(launch.transcript, launch, directory):
        arguments = ["--resume", str(launch.transcript)]
    elif launch.session_id.startswith("-"):
        # On its own, an id that starts with a dash would be read as an option.
        arguments = [f"--resume={launch.session_id}"]
    else:
        arguments = ["--resume", launch.session_id]
    return ResumeCommand("claude", arguments, directory, _environment(_account(launch)))


def _directory(launch: Launch) -> str | None:
    """Before 2.1.223, Claude Code finds a session only from the directory of its folder."""
    folder = launch.transcript.parent.name if launch.transcript else launch.launch_dir
    if not LAUNCH_DIRS.is_encoded(folder):
        folder = launch.launch_dir
    known = [
        one for one in (launch.launch_path, launch.project_path) if one and paths.is_absolute(one)
    ]
    if not LAUNCH_DIRS.is_encoded(folder):
        return known[-1] if known else None
    matching = (one for one in known if LAUNCH_DIRS.matches(one, folder))
    return next(matching, None) or LAUNCH_DIRS.find_directory(folder) or launch.launch_path


def _is_found_by_id(transcript: Path, launch: Launch, directory: str | None) -> bool:
    """Claude Code looks in the directory's own folder, and then for the only copy in any other."""
    if not _account_of(transcript, launch):
        return False
    is_there = directory and os.path.isdir(files.as_on_disk(directory))
    if directory and is_there and LAUNCH_DIRS.matches(directory, transcript.parent.name):
        return True
    return len(accounts.transcripts_of(launch.session_id, transcript.parent.parent)) <= 1


def _environment(account: Path) -> dict[str, str | None]:
    """With the variable set, even to `~/.claude`, Claude Code looks elsewhere for its login."""
    if not files.is_same(account, accounts.standard()):
        return {layout.CONFIG_VARIABLE: str(account)}
    return {} if files.is_same(account, layout.config_folder()) else {layout.CONFIG_VARIABLE: None}


def _account(launch: Launch) -> Path:
    """Return the config folder that the session belongs to, or else the one in use."""
    in_use = layout.config_folder()
    own = next(_accounts(launch), in_use)
    # Some people link their accounts' `projects` folders, so that either can continue a session.
    return in_use if _share_sessions(own, in_use) else own


def _accounts(launch: Launch) -> Iterator[Path]:
    for path in filter(None, [launch.transcript, *launch.seen_here]):
        if account := _account_of(path, launch):
            yield account
    # Someone with a second account tends to give its folder the same name on each machine.
    for parts in map(paths.parts, launch.seen_elsewhere):
        if parts[-3:-2] == [layout.PROJECTS_FOLDER] and len(parts) > 3:
            folder = Path.home() / parts[-4]
            is_second = (
                parts[-4].startswith(layout.DEFAULT_CONFIG_FOLDER) and folder != accounts.standard()
            )
            if is_second and folder.is_dir() and accounts.is_account(folder):
                yield folder


def _account_of(transcript: Path, launch: Launch) -> Path | None:
    folder = _config_folder(transcript)
    were_in_use = (source.parent for source in launch.default_sources)
    return folder if folder and accounts.is_account(folder, were_in_use) else None


def _config_folder(transcript: Path) -> Path | None:
    projects = transcript.parent.parent
    return projects.parent if projects.name == layout.PROJECTS_FOLDER else None
