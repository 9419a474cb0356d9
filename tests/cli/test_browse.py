"""The picker's screen and keys, through Textual's pilot."""

import asyncio
import functools
import inspect
import re
import sqlite3
import threading
from contextlib import asynccontextmanager, closing

import pytest
from rich.cells import cell_len
from textual import events

from journal import config, search
from journal.cli.picker import listing
from journal.cli.picker.app import Picker
from journal.cli.picker.keys import Action
from journal.query.filters import Filters
from journal.store import database
from tests.cli.test_terminal import NASTY

KEY = "ghp_" + "Zq8Lm2Vx7Rk4" * 3


def in_event_loop(test):
    @functools.wraps(test)
    def run(*fixtures, **named):
        asyncio.run(test(*fixtures, **named))

    run.__signature__ = inspect.signature(test)
    return run


class User:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.strips()]

    @property
    def screen(self):
        return "\n".join(self.lines)

    @property
    def selected(self):
        return next(line for line in self.lines[1:] if line.startswith(">"))

    async def until(self, test):
        """The limit only keeps a failure from hanging."""
        async with asyncio.timeout(60):
            while not test():
                await asyncio.sleep(0.01)

    async def sees(self, text):
        await self.until(lambda: text in self.screen)

    async def does(self, *keys):
        """Press keys, and wait for the search that they start."""
        await self.press(*keys)
        await self.until(lambda: not self.app.state.is_waiting)
        await self.pilot.pause()


@asynccontextmanager
async def browsing(journal, query="", filters=None, size=(80, 24), **options):
    app = Picker(config.load(str(journal.db)), filters or Filters(), query, **options)
    async with app.run_test(size=size) as pilot:
        user = User(pilot)
        await user.does()
        yield user


@pytest.fixture
def zoo(new, journal, home):
    """Three sessions. The latest is about a quokka, and is in the current directory."""
    wombat = new(cwd="/x/burrow", gitBranch="dig").chat("feed the wombat").title("Wombats")
    numbat = new(at="2026-03-03T10:00:00Z").chat("count the numbats").title("Numbats")
    quokka = new(cwd=home / "isle", at="2026-03-04T10:00:00Z").chat(f"weigh the quokka with {KEY}")
    (home / "isle").mkdir()
    return journal.ingest(wombat, numbat, quokka.reply(f"It is 3 kg, says {KEY}").title("Quokkas"))


class HeldSearch:
    """Stands in for `search.run`, and lets the real one run only once it is released."""

    def __init__(self):
        self.queries, self.release, self._run = [], threading.Event(), search.run

    def __call__(self, db, query, *arguments, **options):
        self.queries.append(query)
        assert self.release.wait(60)
        return self._run(db, query, *arguments, **options)


@pytest.fixture
def held(monkeypatch):
    monkeypatch.setattr(search, "run", held := HeldSearch())
    yield held
    held.release.set()


@in_event_loop
async def test_an_empty_query_lists_the_latest_with_how_each_began_and_ended(zoo):
    async with browsing(zoo) as user:
        assert re.findall(r"\b[A-Z]\w+[ta]s\b", user.screen) == ["Quokkas", "Numbats", "Wombats"]
        assert re.search(r"Wombats +burrow +dig +2026-03-02", user.screen)
        assert re.search("asked +weigh the quokka", user.screen)
        assert re.search("last reply +It is 3 kg", user.screen)
        assert KEY[8:] not in user.screen


@pytest.mark.parametrize(
    ("on_enter", "first"),
    [(Action.READ, "Enter read  ^R resume"), (Action.RESUME, "Enter resume  ^O read")],
)
@in_event_loop
async def test_every_key_is_named_in_80_columns(zoo, on_enter, first):
    async with browsing(zoo, on_enter=on_enter) as user:
        assert user.lines[-1] == f"{first}  ^T star  ^Y copy id  Tab this project  Esc quit"


@in_event_loop
async def test_results_and_their_hits_follow_the_query(zoo):
    async with browsing(zoo) as user:
        await user.does(*"wombat")
        assert "1 session " in user.screen and "Numbats" not in user.screen
        assert re.search("prompt +feed the wombat", user.screen)

        await user.does("ctrl+u", *"quokak")
        assert "No match for 'quokak'. Showing 'quokka'." in user.screen

        await user.does("ctrl+w", *"zzqq", "enter", "ctrl+t", "ctrl+y", "down")
        assert "No match." in user.screen and user.app.is_running


@in_event_loop
async def test_the_first_query_is_added_to_and_the_filters_apply(zoo):
    async with browsing(zoo, "the", Filters(branch="dig")) as user:
        await user.does(*" feed")

        assert user.lines[0] == "> the feed" and "1 session " in user.screen


@in_event_loop
async def test_keys_move_the_selection(zoo):
    moves = {"down": "Numbats", "ctrl+n": "Wombats", "ctrl+p": "Numbats", "up": "Quokkas"}
    async with browsing(zoo) as user:
        for key, title in (moves | {"pagedown": "Wombats", "pageup": "Quokkas"}).items():
            await user.does(key)
            assert title in user.selected


@pytest.mark.parametrize("query", ["", "wombat"])
@in_event_loop
async def test_a_cut_list_says_so_and_grows_as_one_moves_down(new, journal, query):
    journal.ingest(*(new().chat(f"feed wombat {number}") for number in range(62)))
    async with browsing(journal, query) as user:
        assert "50 of 62 sessions" in user.screen

        for _ in range(7):
            await user.does("pagedown")

        assert "─ 62 sessions" in user.screen and user.app.state.selected == 61
        assert len({row.session.id for row in user.app.state.page.rows}) == 62
        assert user.app.state.row.session.title in user.selected


@pytest.mark.parametrize(
    ("on_enter", "key", "action"),
    [
        (Action.READ, "enter", Action.READ),
        (Action.READ, "ctrl+r", Action.RESUME),
        (Action.RESUME, "enter", Action.RESUME),
        (Action.RESUME, "ctrl+o", Action.READ),
    ],
)
@in_event_loop
async def test_choosing_a_session(zoo, on_enter, key, action):
    async with browsing(zoo, on_enter=on_enter) as user:
        await user.press("down", key)

    choice = user.app.return_value
    assert (choice.action, choice.row.session.title) == (action, "Numbats")


@in_event_loop
async def test_typing_does_not_wait_and_only_the_latest_query_is_searched_next(zoo, held):
    async with browsing(zoo) as user:
        await user.press("n")
        await user.until(lambda: held.queries)
        await user.press("backspace", *"wombat")
        assert user.lines[0] == "> wombat" and "searching…" in user.screen

        held.release.set()
        await user.does()

        assert held.queries == ["n", "wombat"] and "Wombats" in user.selected


@in_event_loop
async def test_a_later_query_interrupts_a_long_statement(zoo, monkeypatch):
    is_running, run = threading.Event(), search.run

    def endless_for_n(db, query, *arguments, **options):
        if query == "n":
            db.create_function("started", 0, is_running.set)
            db.execute(
                """WITH RECURSIVE n(i) AS (SELECT started() UNION ALL SELECT i FROM n)
                SELECT count(*) FROM n"""
            ).fetchall()
        return run(db, query, *arguments, **options)

    monkeypatch.setattr(search, "run", endless_for_n)
    async with browsing(zoo) as user:
        await user.press("n")
        await user.until(is_running.is_set)
        await user.does(*"umbats")

        assert "Numbats" in user.selected


@in_event_loop
async def test_an_early_key_waits_for_the_rows_of_what_was_typed(zoo, held):
    async with browsing(zoo) as user:
        await user.press(*"wombat", "enter")
        assert "Quokkas" in user.selected and user.app.return_value is None

        held.release.set()
        await user.until(lambda: user.app.return_value)

    assert user.app.return_value.row.session.title == "Wombats"


@in_event_loop
async def test_an_early_key_is_dropped_if_the_query_changes(zoo, held):
    async with browsing(zoo) as user:
        await user.press(*"womb", "enter", *"at")
        held.release.set()
        await user.does()

        assert "Wombats" in user.selected and user.app.return_value is None


@in_event_loop
async def test_a_burst_of_keys_keeps_its_order(zoo):
    async with browsing(zoo) as user:
        for key in [*"wox", "backspace", *"mbat", "ctrl+y"]:
            user.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await user.sees("Copied")

        assert user.lines[0] == "> wombat" and user.app.clipboard.startswith("00000001")


@pytest.mark.parametrize("key", ["escape", "ctrl+c"])
@in_event_loop
async def test_leaving_does_not_wait_for_a_search(zoo, held, key):
    async with browsing(zoo) as user:
        await user.press("w")
        await user.until(lambda: held.queries)
        await user.press(key)
        await user.until(lambda: not user.app.is_running)

    assert user.app.searcher.is_busy and user.app.return_value is None


@in_event_loop
async def test_the_copied_id_is_also_shown(zoo):
    async with browsing(zoo) as user:
        await user.does("ctrl+y")

        assert user.app.clipboard == zoo.listed()[0] and zoo.listed()[0] in user.screen


@in_event_loop
async def test_starring_and_unstarring(zoo):
    async with browsing(zoo) as user:
        await user.press("ctrl+t")
        await user.sees("Starred.")
        assert "★ Quokkas" in user.selected and zoo.listed("--starred") == zoo.listed()[:1]

        await user.press("ctrl+t")
        await user.sees("Unstarred.")
        assert "★" not in user.screen and zoo.listed("--starred") == []


@in_event_loop
async def test_a_star_that_waits_for_an_ingest_holds_nothing_up(zoo):
    async with browsing(zoo) as user:
        with closing(sqlite3.connect(zoo.db)) as ingest:
            ingest.execute("BEGIN IMMEDIATE")
            await user.does("ctrl+t", *"wombat")
            assert "Wombats" in user.selected and not user.app.star_writer.wait(0)

        assert user.app.star_writer.wait(60) and zoo.listed("--starred") == zoo.listed()[:1]


@in_event_loop
async def test_a_star_that_cannot_be_saved_is_taken_back(zoo, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    async with browsing(zoo) as user:
        with closing(sqlite3.connect(zoo.db)) as ingest:
            ingest.execute("BEGIN IMMEDIATE")
            await user.press("ctrl+t")
            await user.sees("The star was not saved: Another program is writing")

        assert "★" not in user.screen


@in_event_loop
async def test_tab_switches_between_this_project_and_all(zoo, home, monkeypatch):
    monkeypatch.chdir(home / "isle")
    async with browsing(zoo) as user:
        await user.does("tab")
        assert "1 session · this project" in user.screen and "Quokkas" in user.selected

        await user.does("tab")
        assert "3 sessions · all projects" in user.screen


@in_event_loop
async def test_tab_returns_to_the_project_that_was_given(zoo):
    async with browsing(zoo, filters=Filters(project="burrow")) as user:
        await user.does("tab")
        assert "3 sessions · all projects" in user.screen

        await user.does("tab")
        assert "1 session · project burrow" in user.screen


@in_event_loop
async def test_a_match_in_another_project_points_to_tab(zoo):
    async with browsing(zoo, filters=Filters(project="burrow")) as user:
        await user.does(*"quokka")

        assert "1 session matches. Tab searches all projects." in user.screen


@in_event_loop
async def test_a_project_with_no_session_says_so(zoo, home, monkeypatch):
    (home / "new").mkdir()
    monkeypatch.chdir(home / "new")
    async with browsing(zoo) as user:
        await user.does("tab", "enter")
        assert "No session has worked in" in user.screen and "Quokkas" not in user.screen

        await user.does("tab")
        assert "Quokkas" in user.selected

        (home / "new").rmdir()
        await user.does("tab")
        assert "Cannot tell which project this is" in user.screen


@in_event_loop
async def test_an_error_is_a_line_on_the_screen(zoo):
    async with browsing(zoo) as user:
        zoo.db.unlink()
        await user.does("w")

        assert "There is no journal at" in user.screen


@pytest.mark.parametrize("query", ["", "wombat", NASTY])
@in_event_loop
async def test_untrusted_text_stays_text_and_fits_any_size(new, journal, query):
    nasty = new(cwd=f"/x/{NASTY}", folder="-x-odd", gitBranch=NASTY).chat(NASTY).reply(NASTY)
    journal.ingest(nasty.tool(NASTY[:40], {"command": NASTY}, NASTY).title(NASTY))
    async with browsing(journal, query) as user:
        assert "[bold]x[link=a]" in user.selected
        for width, height in [(160, 45), (40, 12), (20, 5), (3, 2), (1, 1), (80, 24)]:
            await user.pilot.resize_terminal(width, height)
            await user.does("pagedown", "ctrl+y")

            assert max(map(cell_len, user.lines)) <= width
            assert not re.search("[\x1b\x07\x08\r\x9b\u202e]", user.screen)
        assert user.selected.endswith("2026-03-02") and cell_len(user.selected) == 80


@in_event_loop
async def test_a_hit_with_no_highlights_is_previewed(zoo, monkeypatch):
    load = listing.load

    def without_highlights(db, request):
        page = load(db, request)
        (row,) = page.rows
        return page._replace(rows=[row._replace(hits=[row.hits[0]._replace(highlights=())])])

    monkeypatch.setattr(listing, "load", without_highlights)
    async with browsing(zoo, "wombat") as user:
        assert re.search("prompt +feed the wombat", user.screen)


@pytest.mark.parametrize("no_color", [False, True])
@in_event_loop
async def test_only_the_terminals_colours_and_a_selection_without_any(zoo, monkeypatch, no_color):
    if no_color:
        monkeypatch.setenv("NO_COLOR", "1")
    async with browsing(zoo, "the") as user:
        styles = [[part.style for part in strip if part.style] for strip in user.strips()]

    assert any(style.reverse for style in styles[2]) and not any(one.reverse for one in styles[3])
    for style in (style for line in styles for style in line):
        assert style.bgcolor is None or style.bgcolor.is_default
        assert style.color is None or style.color.is_default or style.color.number in range(8)
        assert style.color is None or style.color.is_default or not no_color
