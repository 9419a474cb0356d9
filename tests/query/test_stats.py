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
