"""What a reply costs beyond its own tokens at the base rates."""

import pytest

OPUS, SONNET = "claude-opus-5", "claude-sonnet-5"


def tokens(input, output=0, **more):
    return {"input_tokens": input, "output_tokens": output, **more}


OWN = tokens(1000, 1000, type="message")
ADVISOR = tokens(100_000, 4000, type="advisor_message", model=OPUS)
COMPACTION = tokens(100_000, 2000, type="compaction")


def costs(journal, transcript):
    """As the totals, the session, its turns and the digest each give it."""
    shown = journal.json("show", transcript.id)
    return [
        journal.json("stats")["totals"]["cost_usd"],
        shown["totals"]["cost_usd"],
        sum(turn["cost_usd"] for turn in shown["turns"]),
        sum(day["cost_usd"] for day in journal.json("digest", "2026-03-02")["days"]),
    ]


@pytest.mark.parametrize(
    ("model", "usage", "cost"),
    [
        (SONNET, tokens(1000, 1000, iterations=[OWN, ADVISOR]), 0.612),
        (SONNET, tokens(1000, 1000, iterations=[COMPACTION, OWN]), 0.232),
        (SONNET, tokens(1000, 1000, iterations=[{**OWN, "type": "fallback_message"}]), 0.012),
        (SONNET, tokens(1000, 1000, iterations="junk", speed=7, server_tool_use=[]), 0.012),
        (OPUS, tokens(100_000, 10_000, speed="fast"), 1.5),
        (OPUS, tokens(0, cache_read_input_tokens=10**6, speed="fast"), 1.0),
        ("claude-opus-4-7", tokens(100_000, 10_000, speed="fast"), 4.5),
        (OPUS, tokens(0, speed="fast", iterations=[ADVISOR, COMPACTION]), 0.6 + 1.1),
        (OPUS, tokens(1000, 1000, server_tool_use={"web_search_requests": 10}), 0.13),
        (OPUS, tokens(100_000, 20_000, inference_geo="us"), 1.1),
        (OPUS, tokens(100_000, 20_000, inference_geo="global", speed="standard"), 1.0),
        (OPUS, tokens(100_000, 20_000, inference_geo="us", speed="fast"), 2.2),
        (OPUS, tokens(0, inference_geo="us", server_tool_use={"web_search_requests": 1}), 0.01),
    ],
)
def test_a_replys_price(transcript, journal, model, usage, cost):
    journal.ingest(transcript.chat().prompt("go").reply(model=model, **usage))
    of_the_chat = 2 * (10 * 3 + 20 * 15) / 1e6

    assert costs(journal, transcript) == pytest.approx([cost + of_the_chat] * 4)


@pytest.mark.parametrize(
    ("model", "sizes", "cost"),
    [
        ("claude-haiku-5-5", [100_000, 100_000], 0.02),
        ("claude-haiku-5-5", [100_000, 120_000], 0.01 + 0.06),
        ("claude-sonnet-4-5", [120_000, 200_000, 250_000], 0.96 + 1.5),
        (OPUS, [250_000], 1.25),
    ],
)
def test_each_request_is_in_its_models_own_tier(transcript, journal, model, sizes, cost):
    transcript.prompt("go").prompt("on")
    for size in sizes:
        transcript.reply(model=model, **tokens(size))

    assert costs(journal.ingest(transcript), transcript) == pytest.approx([cost] * 4)


def test_an_advisor_counts_once_under_its_own_model_and_beside_the_reply(transcript, journal):
    for output in (1, 1000):
        transcript.reply(id="m", model=SONNET, **tokens(1000, output, iterations=[ADVISOR]))
    journal.ingest(transcript, transcript.fork("fork"))

    assert journal.rows("SELECT model, input_tokens FROM usage") == [(SONNET, 1000)]
    assert journal.rows("SELECT kind, model, input_tokens FROM requests") == [
        ("reply", SONNET, 1000),
        ("advisor", OPUS, 100_000),
    ]
    rows = journal.json("stats", "--by", "model")["rows"]
    assert [(row["key"], row["cost_usd"]) for row in rows] == [(OPUS, 0.6), (SONNET, 0.012)]
