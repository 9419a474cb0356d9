import pytest


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"input_tokens": 1000}, 0.003),
        ({"output_tokens": 1000}, 0.015),
        ({"cache_read_input_tokens": 1000}, 0.0003),
        ({"cache_creation": {"ephemeral_5m_input_tokens": 1000}}, 0.00375),
        ({"cache_creation": {"ephemeral_1h_input_tokens": 1000}}, 0.006),
    ],
)
def test_each_kind_of_token_has_its_price(transcript, journal, usage, cost):
    journal.ingest(transcript.reply(**{"input_tokens": 0, "output_tokens": 0, **usage}))

    assert journal.json("stats")["totals"]["cost_usd"] == pytest.approx(cost)


def test_an_unknown_model_is_unpriced_until_the_config_prices_it(transcript, journal, configure):
    journal.ingest(transcript.reply(model="homebrew-9", input_tokens=10**6, output_tokens=0))

    totals, shown = journal.json("stats")["totals"], journal.run("stats")
    assert (totals["cost_usd"], totals["unpriced_models"]) == (None, ["homebrew-9"])
    assert "unpriced" in shown.out and "$0" not in shown.out and "API list prices" in shown.err

    configure("[prices.homebrew-9]\ninput = 2\noutput = 8")
    assert journal.json("stats")["totals"]["cost_usd"] == 2


@pytest.mark.parametrize(
    ("by", "keys"),
    [
        ("day", ["2026-03-02", "2026-04-01"]),
        ("week", ["2026-03-02", "2026-03-30"]),
        ("month", ["2026-03", "2026-04"]),
        ("project", ["api", "app"]),
        ("model", ["claude-haiku-4-5", "claude-sonnet-4-5-20250929"]),
        ("tool", ["Bash", "Edit"]),
    ],
)
def test_groupings(new, journal, by, keys):
    later = new(cwd="/x/api", at="2026-04-01T10:00:00Z").reply(model="claude-haiku-4-5")
    journal.ingest(new().chat().bash("a").bash("b", is_error=True), later.edit("a.py"))

    found = journal.json("stats", "--by", by)

    assert sorted(row["key"] for row in found["rows"]) == keys
    assert (found["totals"]["sessions"], found["totals"]["failure_rate"]) == (2, 0.3333)
    assert "█" in journal.ok("stats", "--by", by)


def test_active_time_leaves_out_idle_gaps(transcript, journal):
    transcript.prompt("a").reply(cache_read_input_tokens=90).at("2026-03-02T15:00:00Z")
    totals = journal.ingest(transcript.prompt("b").prompt("c")).json("stats")["totals"]

    assert (totals["active_ms"], totals["cache_hit_rate"]) == (20_000, 0.9)


def test_by_session_counts_a_subagent_with_its_parent(new, journal):
    small, large = new().chat(), new().chat().title("Large")
    journal.ingest(small, large, large.delegate("look").reply(output_tokens=9000))

    rows = journal.json("stats", "--by", "session")["rows"]

    assert (rows[0]["key"], rows[0]["title"]) == (large.id, "Large")
    assert [row["output_tokens"] for row in rows] == [9060, 40]
    _, out, err = journal.run("stats", "--by", "session", "--limit", "1")
    assert f"{large.id[:8]} Large" in out and small.id[:8] not in out and "1 of 2 rows" in err


def test_by_branch_splits_a_session_where_it_switched(new, journal):
    moved = new().reply(output_tokens=1).using(gitBranch="fix/a").reply(output_tokens=20)
    moved.using(gitBranch="HEAD").reply(output_tokens=300).using(gitBranch="main")
    moved.at("2026-03-05T10:00:00Z").reply(output_tokens=4000)
    journal.ingest(moved, new(cwd="/x/site").reply(), new(gitBranch="").reply())

    def tokens(*filters):
        found = journal.json("stats", "--by", "branch", *filters)
        assert sum(row["active_ms"] for row in found["rows"]) == found["totals"]["active_ms"]
        return {(row["project"], row["key"]): row["output_tokens"] for row in found["rows"]}

    assert tokens() == {
        ("app", "main"): 4001,
        ("app", "fix/a"): 320,
        ("app", "(none)"): 20,
        ("site", "main"): 20,
    }
    assert tokens("--since", "2026-03-05") == {("app", "main"): 4000}


def test_spending_is_the_same_however_a_reply_is_split_between_ingests(transcript, journal, other):
    transcript.prompt("feed the wombat").reply("so", id="m1", output_tokens=1).bash("ls")
    journal.ingest(transcript)
    journal.ingest(transcript.at("2026-03-02T13:00:00Z").chat())
    journal.ingest(transcript.chat())
    journal.ingest(transcript.reply([], output_tokens=7))
    assert journal.derived() == other.ingest().derived()

    journal.ingest(transcript.reply("and so on", id="m1", output_tokens=5000))

    assert (
        journal.value("SELECT max(output_tokens) FROM spending WHERE slot < '2026-03-02T11'") > 5000
    )
