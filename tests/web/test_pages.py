import re

import pytest

from tests.driver import wait_until
from tests.web.server import serving

SESSION = "/-/journal/session/"


def test_the_front_page_and_its_filters(web):
    def listed(**filters):
        return set(re.findall(rf'href="{SESSION}(\w+)', web.get("/", params=filters).text))

    assert listed() == {"rich", "long", "hostile", "old0", "old1", "old2"}
    assert listed(all=1) - listed() == {"tiny"}
    assert listed(all=0, starred=0, unfinished="off") == listed()
    assert listed(project="api") == listed(since="2026-03-04") == {"long"}
    assert 'href="/-/journal/day/2026-03-05"' in web.get("/").text
    assert "No sessions here" in web.get("/?until=2020-01-01").text


@pytest.mark.parametrize("query", ["wombat", "wombatt", "see this one please", '"', "a.py"])
def test_search_gives_what_the_cli_gives(web, sample, query):
    found = web.get("/-/journal/search", params={"q": query, "format": "json"}).json()

    assert found == sample.json("search", query)
    assert web.get("/-/journal/search", params={"q": query}).status_code == 200


@pytest.mark.parametrize(
    "part",
    [
        "<dt>Launched in</dt><dd>-x-launcher",
        "claude-sonnet-4-5",
        'href="https://example.com/o/r/pull/7"',
        "<strong>this</strong>",
        '<span class="t-kn">import</span>',
        '<span class="added">+b',
        "call failed",
        f'<img src="{SESSION}rich/image/',
        '<details class="entry aside thinking"',
        f'class="subagent" href="{SESSION}agent-a1@rich"',
        'class="turn-cost"',
    ],
)
def test_the_session_page_shows(web, part):
    assert part in web.get(f"{SESSION}rich").text


def test_a_long_session_is_sent_a_stretch_at_a_time(web):
    first, at = web.get(f"{SESSION}long").text, web.get(f"{SESSION}long?at=toolu_800").text

    assert "step 0<" in first and "step 800<" not in first
    assert 'id="toolu_800" open' in at and "wombat burrow" in at and "step 0<" not in at


@pytest.mark.parametrize(
    ("page", "part"),
    [
        ("projects", "/x/api"),
        ("project/app", "a.py"),
        ("day/2026-03-02", "A rich one"),
        ("day/2026-03-03", "A quiet day"),
        ("week/2026-W10", "A rich one"),
        ("file?path=a.py", "A rich one"),
        ("stats?by=day", "Cost by day"),
        ("stats?by=tool", "Bash"),
        ("session/agent-a1@rich", "A rich one"),
    ],
)
def test_each_page_has_a_json_twin(web, page, part):
    assert part in web.get(f"/-/journal/{page}").text
    assert web.get(f"/-/journal/{page}{'&' if '?' in page else '?'}format=json").json()


@pytest.mark.parametrize(
    ("page", "status"),
    [
        ("session/nope", 404),
        ("project/nope", 404),
        ("search?q=a&project=~%00", 404),
        ("day/soon", 400),
        ("week/soon", 400),
        ("commit/HEAD", 400),
        ("commit/abcdef1", 404),
        ("file", 200),
        ("file?path=%00%ff&lines=x", 400),
        ("session/long?q=%00&position=-1&match=0&start=999999999&year=1", 200),
        ("?year=0&page=x", 200),
        ("stats?by=mood", 400),
        ("search?q=a&since=%00", 400),
        ("search?q=%ff&page=-1", 200),
        ("session/long?page=999999&at=nope", 200),
    ],
)
def test_a_wrong_address_gets_a_page(web, page, status):
    answer = web.get(f"/-/journal/{page}")

    assert answer.status_code == status and "masthead" in answer.text


def test_links_survive_a_rebuild_and_marks_are_made_and_undone(transcript, journal, serve):
    web, page = serve(journal.ingest(transcript.chat().bash("ls"))), SESSION + transcript.id
    marks = [("star", ""), ("tag", "keep"), ("note", "a wombat")]
    before = web.get(page).text
    assert f"cd /x/app &amp;&amp; claude --resume {transcript.id}" in before

    for action, value in marks:
        web.post(f"{page}/marks", data={"action": action, "value": value})
    assert journal.found("wombat", "--starred", "--tag", "keep") == [transcript.id]
    for action, value in marks:
        web.post(f"{page}/marks", data={"action": f"un{action}", "value": value})
    journal.ok("ingest", "--rebuild")

    assert web.get(page).text == before


def test_watch_keeps_ingesting(transcript, journal, serve):
    web = serve(journal, "--watch")
    assert "Your journal is empty" in web.get("/").text

    transcript.chat("feed the wombat").save()

    assert wait_until(lambda: "feed the wombat" in web.get("/").text)


@pytest.mark.parametrize("command", [["demo"], ["serve", "--or-demo", "--watch"]])
def test_the_demo_is_labelled_and_apart(journal, serve, command):
    web = serve(journal, "--no-auth", *command[1:], command=command[0])

    sessions = web.get("/?format=json").json()

    assert "invented sample sessions" in web.get("/").text
    assert len({one["project"] for one in sessions}) >= 3
    assert all(one["tags"] == ["sample"] for one in sessions) and not journal.db.parent.exists()


def test_a_result_alone_counts_as_progress(transcript, journal, serve):
    web = serve(journal.ingest(transcript.chat().call("Bash", {"command": "make"})))
    before = web.get(f"{SESSION}{transcript.id}/progress").text

    journal.ingest(transcript.result("built"))

    assert web.get(f"{SESSION}{transcript.id}/progress").text != before


def test_the_demo_says_when_there_are_real_sessions(transcript, journal, serve):
    web = serve(journal, "--no-auth", "--or-demo")
    assert "has real sessions" not in web.get("/").text

    transcript.chat().save()

    assert wait_until(lambda: "has real sessions" in web.get("/").text)
    assert "journal serve --watch" in web.stop()


def test_the_outline_has_every_request(transcript, journal, serve):
    transcript.prompt("Implement the following plan:\n\n# Feed the wombat\n\nWith grass.").reply()
    transcript.call("Bash", {"command": "ls"}).queued("and water too").result("ok")
    for number in range(250):
        transcript.prompt(f"request {number}").reply("ok")
    recap = transcript.subagent("acompact-1").prompt("Sum it up").reply()

    page = serve(journal.ingest(transcript, recap)).get(SESSION + transcript.id).text

    outline = page.partition('id="outline"')[2]
    labels = re.findall(r'">([^<]+)</a></li>', outline)
    assert labels == [
        "Plan: Feed the wombat",
        "and water too",
        *(f"request {n}" for n in range(250)),
    ]


def test_a_session_that_spans_days_names_them(web):
    pages = [web.get(f"{SESSION}long?page={number}").text for number in (1, 5)]

    assert ["Friday, 6 March 2026</h2>" in page for page in pages] == [False, True]


def test_projects_are_sorted_and_counted_as_their_lists_are(web):
    def names(order):
        return re.findall(
            r'data-stop href="/-/journal/project/(a\w+|cli)',
            web.get(f"/-/journal/projects?sort={order}").text,
        )

    assert names("name") == ["api", "app", "cli"] and names("sessions")[0] == "cli"
    assert "1 session and 1 trivial" in web.get("/-/journal/projects").text
    for query, sessions in (("", 1), ("&all=1", 2)):
        (branch,) = web.get(f"/-/journal/project/app?format=json{query}").json()["branches"]
        assert branch["sessions"] == sessions


def test_unfinished_holds_on_every_page_and_follows_the_journal(new, journal, serve):
    left = new("left").chat("ship it").edit("/x/app/a.py").prompt("[Request interrupted by user]")
    web = serve(journal.ingest(left, new("over").chat("ship that")))

    def found():
        answer = web.get("/-/journal/search?q=ship&unfinished=1&format=json").json()
        return [one["session_id"] for one in answer["results"]]

    assert found() == found() == ["left"]
    journal.ingest(left.prompt("go on").reply("All is done."))
    assert found() == []


def test_pages_tell_what_came_of_a_session_and_what_it_left(new, journal):
    left = new("left").chat("ship it").edit("/x/app/<b>.py").prompt("[Request interrupted by user]")
    journal.ingest(left, new("over").chat())

    with serving(journal) as web:
        for page in ("", "search?q=ship", "session/left"):
            assert "Changed &lt;b&gt;.py" in web.get(f"/-/journal/{page}").text
        assert "Interrupted while working on" in web.get(f"{SESSION}left").text
        unfinished = web.get("/?unfinished=1").text
        assert "Interrupted while" in unfinished and f"{SESSION}over" not in unfinished
        assert "**In progress**" in web.get("/-/journal/day/2026-03-02").text
        assert f'href="{SESSION}over"' in web.get("/-/journal/stats?by=session").text
        assert "main · app" in web.get("/-/journal/stats?by=branch").text
