"""Where things are, the optional config file, and the list of added sources."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from journal import files, paths
from journal.agents import registry
from journal.errors import JournalError
from journal.files import absolute
from journal.text import printable, without_surrogates

if TYPE_CHECKING:
    from platformdirs.api import PlatformDirsABC

CONFIG_VARIABLE = "JOURNAL_CONFIG"
PRICE_KEYS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


class AddedSource(NamedTuple):
    """What the list of added sources says of one. An empty folder does not show whose it is."""

    agent: str = registry.DEFAULT
    is_account: bool = False  # when it was added, the environment said that its agent uses it


class Config(NamedTuple):
    """The config file's settings, with the environment's and the defaults filled in."""

    db: Path
    sources: tuple[Path, ...] = ()
    exclude: tuple[str, ...] = ()
    aliases: Mapping[str, str] = {}
    machine: str | None = None
    min_user_messages: int | None = None
    min_assistant_text_chars: int | None = None
    substantial_tool_calls: int | None = None
    prices: Mapping[str, Mapping[str, float]] = {}
    fold_clones: bool = True
    added_sources: Mapping[Path, AddedSource] = {}  # those of `sources` that a command added


def config_path() -> Path:
    if chosen := os.environ.get(CONFIG_VARIABLE):
        return absolute(chosen)
    return _user_folders().user_config_path / "config.toml"


def _user_folders() -> "PlatformDirsABC":
    from platformdirs import PlatformDirs

    return PlatformDirs("journal", appauthor=False)


def bundled(name: str) -> Path:
    """Find a file from the top of the repository, which a wheel carries inside the package."""
    package = Path(__file__).parent
    shipped = package / "_data" / name
    return shipped if shipped.exists() else package.parent / name


def load(db: str | Path | None = None, file: Path | None = None) -> Config:
    """Read the config file. `db` wins over `JOURNAL_DB`, which wins over the config file."""
    settings = _read(file or config_path())
    if chosen := db or os.environ.get("JOURNAL_DB"):
        settings["db"] = absolute(chosen)
    settings["db"] = settings.get("db") or _user_folders().user_data_path / "journal.db"
    own = settings.pop("sources", None) or registry.default().default_paths()
    added = _read_added_sources(settings["db"])
    return Config(**settings, sources=tuple(dict.fromkeys([*own, *added])), added_sources=added)


def configured_sources(file: Path) -> tuple[Path, ...]:
    return tuple(_read(file).get("sources", ()))


def save_added_sources(db: Path, sources: Mapping[Path, AddedSource]) -> None:
    lines = [os.fsencode(source).decode(errors="surrogateescape") for source in sources]
    if odd := [
        line for line in lines if line != printable(without_surrogates(line)) or "\n" in line
    ]:
        raise JournalError(f"Cannot remember {odd[0]!r}: its name is not plain text. Link to it.")
    text = "".join(map("{}{}\n".format, map(_label, sources.values()), lines))
    files.replace(_added_sources_path(db), text.encode())


def _label(source: AddedSource) -> str:
    account = " account" if source.is_account else ""
    return "" if source.agent == registry.DEFAULT else f"{source.agent}{account}: "


def _added_sources_path(db: Path) -> Path:
    """It lies beside the journal, so that it outlasts damage and is no part of a backup."""
    return Path(f"{os.path.realpath(db)}.sources")


def _read_added_sources(db: Path) -> dict[Path, AddedSource]:
    path = _added_sources_path(db)
    if not os.path.exists(path):
        return {}
    lines = _read_text(path, "the list of added sources").split("\n")
    if any("\0" in line for line in lines):
        raise JournalError(f"{path} is not a list of paths. Delete it, and add the sources again.")
    added = {}
    for line in filter(str.strip, lines):
        label = re.match(r"([a-z-]+)( account)?: ", line)
        source = AddedSource(label[1], bool(label[2])) if label else AddedSource()
        # Cron may run in another locale than the shell that wrote the list.
        written = os.fsdecode(line[label.end() if label else 0 :].encode())
        added[absolute(written, path.parent)] = source
    return added


def _read_text(path: Path, what: str) -> str:
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise JournalError(f"Cannot read {what} {path}: {error.strerror}.") from error

    from journal import decoding

    try:
        return decoding.decode(data, errors="strict").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise JournalError(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from error


def _read(path: Path) -> dict[str, Any]:
    if not (text := _read_text(path, "the config file")):
        return {}

    import tomllib

    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise JournalError(f"{path} is not valid TOML: {error}.") from error

    settings = {}
    for key, value in table.items():
        if key not in _SETTINGS:
            raise JournalError(f"{path}: unknown key `{key}`. {_suggest(key)}")
        try:
            settings[key] = _SETTINGS[key](value, path.parent)
        except ValueError as error:
            raise JournalError(f"{path}: `{key}` {error}.") from error
    return settings


def _suggest(key: str) -> str:
    import difflib

    if close := difflib.get_close_matches(key.lower(), _SETTINGS, n=1):
        return f"Did you mean `{close[0]}`?"
    return f"The keys are {', '.join(_SETTINGS)}."


def _text(value: object, _base: Path) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError(f"needs text in quotes, not {value!r}")
    return value


def _texts(value: object, base: Path) -> list[str]:
    if not isinstance(value, list):
        raise ValueError(f'must be a list such as ["~/work"], not {value!r}')
    return [_text(item, base) for item in value]


def _count(value: object, _base: Path) -> int:
    if type(value) is not int or value < 0:
        raise ValueError(f"must be a whole number, 0 or more, not {value!r}")
    return value


def _switch(value: object, _base: Path) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"must be true or false, without quotes, not {value!r}")
    return value


def _table(value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise ValueError(f"needs a table, not {value!r}")
    return value


def _aliases(value: object, base: Path) -> dict[str, str]:
    def folder(text: object) -> str:
        path = os.path.expanduser(_text(text, base))
        if not paths.is_absolute(path):
            raise ValueError(
                f'maps whole paths, as in "~/old/api" = "~/code/api", and {text!r} is not one. '
                "Other settings go above [aliases]"
            )
        return paths.normal(path)

    return {folder(old): folder(new) for old, new in _table(value).items()}


def _prices(value: object, _base: Path) -> dict[str, dict[str, float]]:
    prices: dict[str, dict[str, float]] = {}
    for model, table in _table(value).items():
        prices[model] = {}
        for key, price in _table(table).items():
            if key not in PRICE_KEYS:
                raise ValueError(f"has `{key}` for {model}; the keys are {', '.join(PRICE_KEYS)}")
            if (
                isinstance(price, bool)
                or not isinstance(price, int | float)
                or not 0 <= price < 1e9
            ):
                raise ValueError(f"needs a number for `{key}` of {model}, not {price!r}")
            prices[model][key] = float(price)
    return prices


_SETTINGS: dict[str, Callable[[object, Path], object]] = {
    "db": lambda value, base: absolute(_text(value, base), base),
    "sources": lambda value, base: tuple(absolute(item, base) for item in _texts(value, base)),
    "exclude": lambda value, base: tuple(map(os.path.expanduser, _texts(value, base))),
    "aliases": _aliases,
    "fold_clones": _switch,
    "machine": _text,
    "min_user_messages": _count,
    "min_assistant_text_chars": _count,
    "substantial_tool_calls": _count,
    "prices": _prices,
}
