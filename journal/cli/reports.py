"""`journal digest`, `journal stats` and `journal secrets`"""

from itertools import groupby
from typing import Annotated, Literal

import typer

from journal.cli import opening, options, output
from journal.cli.output import fit, paint
from journal.config import Config
from journal.formatting import digest_text, display, json_data, stats_table
from journal.query import dates, secret_findings, sessions
from journal.query import digest as digests
from journal.query import stats as statistics
from journal.query.filters import Filters
from journal.query.prices import ESTIMATE_NOTE, PriceList
from journal.text import count

_BAR_CELLS, _LEAST_BAR_CELLS = 30, 4
_KEY_CELLS = 28
_EIGHTHS = " ▏▎▍▌▋▊▉"


def digest(
    config: Config,
    filters: Filters,
    when: Annotated[
        str | None,
        typer.Argument(
            metavar="[WHEN]",
            help="A day (today by default), week, month, 3d, or FIRST..LAST.",
            show_default=False,
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """What you did, by day and project, as Markdown."""
    span = filters.days._replace(last=filters.days.last or dates.day("today"))
    if when or not any(filters.days):
        span = dates.span(when or "today")
    with opening.reading(config) as db:
        days = digests.days(db, span, filters, PriceList(config.prices))
    if as_json:
        output.write_json(digest_text.as_data(span, days))
    else:
        output.write(digest_text.markdown(span, days).removesuffix("\n"))


def stats(
    config: Config,
    filters: Filters,
    by: Annotated[
        Literal["day", "week", "month", "project", "model", "tool"],
        typer.Option(help="What a row is."),
    ] = "month",
    as_json: options.Json = False,
) -> None:
    """Time, tokens, cost and tool calls, in all sessions."""
    with opening.reading(config) as db:
        found = statistics.totals(db, by, filters, PriceList(config.prices))
    if as_json:
        output.write_json({**json_data.to_plain(found), "note": ESTIMATE_NOTE})
        return
    if not found.rows:
        output.note("There is nothing to count.")
        return
    columns, room = stats_table.columns(by), output.width()
    rows = [*found.rows, found.totals]
    cells = [[name for name, _ in columns], *([show(row) for _, show in columns] for row in rows)]
    numbers = output.table(cells, right_from=0)
    key_room = min(max(room - len(numbers[0]) - _LEAST_BAR_CELLS - 4, 10), _KEY_CELLS)
    keys = [fit(key, key_room) for key in (by.capitalize(), *(row.key for row in rows))]
    head, *lines, total = output.table([list(pair) for pair in zip(keys, numbers, strict=True)])
    bar_cells = max(min(room - len(head) - 2, _BAR_CELLS), _LEAST_BAR_CELLS)
    output.write(paint(head, "dim"))
    for line, length in zip(lines, stats_table.bar_lengths(found), strict=True):
        whole, eighths = divmod(round(length * bar_cells * 8), 8)
        output.write(
            f"{line}  {paint(('█' * whole + _EIGHTHS[eighths]).rstrip(), 'cyan')}".rstrip()
        )
    output.write(paint(total, "bold"))
    if by != "tool":
        output.note(ESTIMATE_NOTE)
    if found.totals.unpriced_models:
        models = ", ".join(found.totals.unpriced_models)
        output.note(
            f"No price is known for {models}. Set one under [prices] in the config.", "yellow"
        )


def secrets(config: Config, filters: Filters, as_json: options.Json = False) -> None:
    """List what looks like a key, a token or a password, masked."""
    with opening.reading(config) as db:
        found = secret_findings.matching(db, filters)
        short_ids = {id_: sessions.short_id(db, id_) for id_ in {one.session_id for one in found}}
    if as_json:
        output.write_json(found)
        return
    for session_id, group in groupby(found, key=lambda one: one.session_id):
        own, short_id = list(group), short_ids[session_id]
        title = fit(f"{own[0].title} · {own[0].project}", output.width() - len(short_id) - 2)
        output.write(f"{paint(short_id, 'yellow')}  {paint(title, 'bold')}")
        rows = [[one.kind, one.masked, one.where, display.local_time(one.timestamp)] for one in own]
        for line in output.table(rows, right_from=4):
            output.write(paint(f"  {line}".rstrip()))
        output.write(paint(f"  journal show {short_id} --redact --around {own[0].anchor}\n", "dim"))
    advice = " Change any that is real. `journal forget` erases a session." * bool(found)
    output.note(f"{count(len(found), 'finding')}.{advice}")
