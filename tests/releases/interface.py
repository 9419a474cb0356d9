"""All that a program can rely on, as lists of names. A release is held to the lists that it gave.

Each function asks the product from outside, so that it runs on every release.
"""

import asyncio
import inspect
import json
import os
import re
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

import journal as api
from tests.releases.history import HOLDER, MAIN
from tests.web.server import serving

_JSON_COMMANDS = (
    "search wombat",
    "list",
    f"show {MAIN}",
    "blame /x/app/feed.py",
    "digest 2026-03-02",
    "stats",
    *(f"stats --by {by}" for by in ("project", "model", "tool", "day")),
    "secrets",
    "export --output-dir notes",
    f"tag {MAIN}",
    f"note {MAIN}",
    f"restore {MAIN} --to restored",
    "cron status",
    "doctor --deep",
    "backup copy.db",
    "merge copy.db",
    "ingest",
    f"forget {HOLDER} --yes",
    f"forget {HOLDER} --undo",
)
_PAGES = (
    "",
    "search?q=wombat",
    f"session/{MAIN}",
    "projects",
    "project/x/app",
    "day/2026-03-02",
    "stats",
)
_MCP_CALLS = {
    "search": {"query": "wombat"},
    "read_session": {"session_id": MAIN, "limit": 50},
    "recent_sessions": {},
    "blame": {"path": "/x/app/feed.py"},
    "digest": {"when": "2026-03-02"},
}
# The keys of these are data: dates, hashes and words.
_MAPS = ("images", "corrections", "input", "activity")


def keys(value, path):
    """The path of each key in a JSON value, with the type that it holds."""
    if isinstance(value, dict):
        inside = {} if path.rpartition(".")[2] in _MAPS else value
        found = (key for name, item in inside.items() for key in keys(item, f"{path}.{name}"))
        return {f"{path}: object", *found}
    if isinstance(value, list):
        return {f"{path}: list", *(key for item in value for key in keys(item, f"{path}[]"))}
    kind = {bool: "boolean", str: "text"}.get(type(value), "number")
    return {path} if value is None else {path, f"{path}: {kind}"}


def commands(journal, words=()):
    """Each command, flag and choice, from `--help`."""
    text, command = journal.ok(*words, "--help"), " ".join(["journal", *words])
    # The sections after the options list commands, under one heading or several.
    options, _, below = text.partition("\nOptions:")[2].partition("\n\n")
    found = {command}
    for flags, choices in re.findall(r"(?m)^  (-[-\w, ]*?)(?: <(\S+)>| [A-Z]+)?(?:  |$)", options):
        for flag in flags.split(", "):
            found |= {f"{command} {flag} {choice}".strip() for choice in ["", *choices.split("|")]}
    for name in re.findall(r"(?m)^  (\w+)  ", below):
        found |= commands(journal, (*words, name))
    return found


def json_keys(journal):
    found = keys(json.loads(journal.ok("export", MAIN, "--format", "json")), "export json")
    journal.ok("export", MAIN, "--format", "events", "--include-subagents", "--output-dir", "out")
    for path in Path("out").rglob("*.json"):
        found |= keys(json.loads(path.read_text(encoding="utf-8")), f"export {path.stem}")
    for command in _JSON_COMMANDS:
        answer = json.loads(journal.ok(*command.split(), "--json"))
        found |= keys(answer, re.sub(r" \S{36}", "", command))
        if command.startswith("doctor"):
            found |= {f"doctor checks {check['name']}" for check in answer["checks"]}
    return found


def routes(journal):
    """Each address that answers, and the keys of those that give JSON."""
    digest = journal.value("SELECT sha256 FROM images WHERE session_id = ?", MAIN)
    with serving(journal) as web:
        queries = web.get("/journal.json").json()["queries"]
        addresses = ["/", "/journal", "/journal/sessions", "/journal/messages?_search=wombat"]
        addresses += [f"/journal/{query['name']}" for query in queries]
        addresses += [f"/-/journal/{page}" for page in _PAGES]
        addresses += ["/-/journal/static/journal.css", "/-/journal/static/journal.js"]
        addresses += [f"/-/journal/session/{MAIN}/image/{digest}"]
        found = {f"GET {address}" for address in addresses if web.get(address).status_code == 200}
        for page in _PAGES:
            twin = web.get(f"/-/journal/{page}{'&' if '?' in page else '?'}format=json")
            found |= keys(twin.json(), f"/-/journal/{page.replace(MAIN, 'ID')}")
        for action in ("star", "unstar", "tag", "untag", "note", "unnote"):
            form = {"action": action, "value": "a"}
            if web.post(f"/-/journal/session/{MAIN}/marks", data=form).status_code == 303:
                found.add(f"POST /-/journal/session/ID/marks {action}")
    return found


def mcp_tools(journal):
    arguments = ["-m", "journal", "mcp", "--db", str(journal.db)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async def ask():
        found = set()
        async with Client(server) as client:
            for tool in (await client.list_tools()).tools:
                found |= {f"{tool.name}({name})" for name in tool.input_schema["properties"]}
                found.add(f"{tool.name} needs only {tool.input_schema.get('required', [])}")
            for name, given in _MCP_CALLS.items():
                reply = await client.call_tool(name, given)
                found |= keys(json.loads(reply.content[0].text), name)
        return found

    return asyncio.run(ask())


def python_names(journal):
    found = set(api.__all__)
    for name in api.__all__:
        found |= {f"{name}.{field}" for field in getattr(getattr(api, name), "_fields", ())}
    if issubclass(api.NotFoundError, api.JournalError):
        found.add("NotFoundError is a JournalError")
    methods = [one for name, one in vars(api.Journal).items() if callable(one) and name[0] != "_"]
    for function in [api.open, *methods]:
        for place, given in enumerate(inspect.signature(function).parameters.values()):
            name = f"{function.__qualname__}({given.name})"
            found.add(name)
            if given.kind is given.POSITIONAL_OR_KEYWORD:
                found.add(f"{name} at {place}")
            if given.default is not given.empty:
                found.add(f"{name} = {given.default!r}")
    filters = {"project": "app", "since": "2026-03-01", "until": "2026-03-02", "branch": "main"}
    filters |= {"tags": ["zoo"], "starred": True, "machine": "laptop", "include_trivial": True}
    with api.open(journal.db) as history:
        for name, value in filters.items():
            if (
                history.sessions(**{name: value})
                and history.search("wombat", **{name: value}).total
            ):
                found.add(f"the filter {name}")
    return found


def documented_columns(schema_page):
    """Each `table.column` that docs/schema.md names."""

    def named(text):
        return set(re.findall(r"`(\w+)`", text))

    tables = {}
    for name, body in re.findall(r"(?ms)^## ([a-z_]+)\n(.*?)(?=^## )", schema_page):
        tables[name] = named(" ".join(re.findall(r"(?m)^\| (.*?) \|", body)) or body)
    for name, row in re.findall(r"(?m)^\| `(\w+)` \| (.*)", schema_page.partition("## Smaller")[2]):
        tables[name] = {"session_id", *named(row)}
    return {f"{table}.{column}" for table, columns in tables.items() for column in columns}


ASKED = (commands, python_names, mcp_tools, routes, json_keys)
