"""What was used, grouped so that each group has one price."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from journal.model.kinds import RequestKind
from journal.query.dates import LOCAL_DAY
from journal.query.prices import PriceList, Tariff, Used
from journal.store.totals import INPUT_SIZE, slot_of

_USED_SUMS = ", ".join(f"sum({column})" for column in Used._fields)


class Spent(NamedTuple):
    session: int  # its number
    day: str  # local
    first_slot: str
    tariff: Tariff
    used: Used


class Request(NamedTuple):
    position: int
    timestamp: str | None
    tariff: Tariff
    used: Used
    is_sum: bool  # of many requests, wherever in the session they were


def by_day(
    db: sqlite3.Connection, prices: PriceList, where: str, values: Sequence[object]
) -> Iterator[Spent]:
    """`where` is a condition on the `session` and the `slot` of `spending`."""
    rows = db.execute(
        f"""SELECT session, {LOCAL_DAY}, model, substr(slot, 1, 10), min(slot), max(slot),
            max(has_surcharge), max(largest_input), {_USED_SUMS}
        FROM spending WHERE {where} GROUP BY 1, 2, 3, 4""",
        values,
    )
    for session, day, model, priced_on, first, last, has_surcharge, largest_input, *used in rows:
        tariff = Tariff(model, priced_on)
        if has_surcharge or prices.tier(tariff, largest_input):
            for own_tariff, own_used in _split(db, prices, session, tariff, first, last):
                yield Spent(session, day, first, own_tariff, own_used)
        else:
            yield Spent(session, day, first, tariff, Used._make(used))


def by_position(
    db: sqlite3.Connection, prices: PriceList, session_id: str, first: int, last: int
) -> Iterator[Request]:
    """List the requests of a stretch of one session."""
    rows = db.execute(
        f"""SELECT position, timestamp, kind, model, speed, inference_geo, {INPUT_SIZE},
            {", ".join(Used._fields)}
        FROM requests WHERE session_id = ? AND position BETWEEN ? AND ?""",
        [session_id, first, last],
    )
    for position, timestamp, kind, model, speed, inference_geo, input_size, *used in rows:
        tariff = Tariff(model, timestamp and timestamp[:10], speed, inference_geo)
        tariff = tariff._replace(tier=prices.tier(tariff, input_size))
        yield Request(position, timestamp, tariff, Used._make(used), kind == RequestKind.SUM)


def _split(
    db: sqlite3.Connection, prices: PriceList, session: int, tariff: Tariff, first: str, last: str
) -> Iterator[tuple[Tariff, Used]]:
    """Add up again, by price, a session's requests to one model between two slots."""
    sql = "SELECT id, started_at FROM sessions WHERE number = ?"
    session_id, started_at = db.execute(sql, [session]).fetchone() or ("", "")
    tier = " + ".join(["0", *(f"({INPUT_SIZE} > {at:d})" for at in prices.tier_starts(tariff))])
    rows = db.execute(
        f"""SELECT speed, inference_geo, {tier} AS tier, {_USED_SUMS} FROM requests
        WHERE session_id = ?1 AND model = ?2 AND {slot_of("?3")} BETWEEN ?4 AND ?5
        GROUP BY 1, 2, 3""",
        [session_id, tariff.model, started_at, first, last],
    )
    for speed, inference_geo, its_tier, *used in rows:
        yield Tariff(tariff.model, tariff.day, speed, inference_geo, its_tier), Used._make(used)
