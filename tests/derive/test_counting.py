"""Each reply and each record counts once."""

import pytest

OWNERS = "SELECT DISTINCT session_id FROM messages WHERE text LIKE 'zebra%' AND NOT is_copy"


def test_a_reply_on_three_lines_has_the_usage_of_its_fullest(transcript, journal):
    for number, tokens in enumerate([1, 1, 260]):
        journal.ingest(transcript.reply(f"part {number}", id="msg_1", output_tokens=tokens))

    assert journal.rows("SELECT input_tokens, output_tokens FROM usage") == [(10, 260)]
    assert len(journal.messages()) == 3


def test_cache_writes_are_summed_where_the_total_is_missing(transcript, journal):
    split = {"ephemeral_5m_input_tokens": 30, "ephemeral_1h_input_tokens": 70}
    journal.ingest(transcript.reply(cache_creation=split))

    assert journal.rows("SELECT cache_write_tokens, cache_write_1h_tokens FROM usage") == [
        (100, 70)
    ]


def _as_copied(record):
    return record


def _under_the_new_id(record):
    return {**record, "sessionId": "0fork"}


def _by_the_sdk(record):
    origin = {"sessionId": record["sessionId"], "messageUuid": record["uuid"]}
    return {**record, "sessionId": "0fork", "uuid": f"new-{record['uuid']}", "forkedFrom": origin}


@pytest.mark.parametrize("fork_first", [False, True])
@pytest.mark.parametrize(
    ("copy", "owner"),
    [(_as_copied, "origin"), (_under_the_new_id, "0fork"), (_by_the_sdk, "origin")],
)
def test_a_fork_reads_whole_and_counts_once(new, journal, copy, owner, fork_first):
    origin = new("origin").chat("zebra crossing").bash("ls")
    fork = origin.fork("0fork")
    fork.records = [copy(record) for record in fork.records]
    fork.prompt("another way").reply()

    for transcript in (fork, origin) if fork_first else (origin, fork):
        journal.ingest(transcript)

    assert all("zebra crossing" in journal.ok("show", id) for id in ("origin", "0fork"))
    assert journal.column(OWNERS) == journal.found("zebra") == [owner]
    totals = journal.json("stats")["totals"]
    assert (totals["output_tokens"], totals["tool_calls"]) == (4 * 20, 1)
    assert journal.value("SELECT session_id FROM usage ORDER BY timestamp LIMIT 1") == owner


def test_a_copy_becomes_the_original_when_its_owner_goes(new, journal):
    origin = new("origin").chat("zebra crossing")
    journal.ingest(origin, origin.fork("fork").prompt("more"))

    journal.ok("forget", "origin", "--yes")

    assert journal.column(OWNERS) == ["fork"]
    assert journal.json("stats")["totals"]["output_tokens"] == 2 * 20


def test_two_records_that_only_share_a_uuid_are_not_copies(new, journal):
    journal.ingest(new().prompt("zebra one", uuid="u1"), new().prompt("zebra two", uuid="u1"))

    assert len(journal.column(OWNERS)) == 2
