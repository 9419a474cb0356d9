import os

import pytest


def test_a_caveat_and_a_command_do_not_title_a_session(transcript, journal):
    transcript.prompt("Caveat: generated locally", isMeta=True).command("clear")
    transcript.prompt("<local-command-stdout></local-command-stdout>").prompt("Fix the login form")

    assert journal.ingest(transcript).only_session().title == "Fix the login form"


def test_each_source_of_a_title_beats_those_before_it(transcript, journal):
    def title():
        session = journal.ingest(transcript).only_session()
        return session.title_source, session.title

    transcript.reply()
    assert title() == ("date", "2026-03-02")
    transcript.prompt("ls")
    assert title() == ("prompt", "ls")
    transcript.command("model", "opus").prompt("1").command("review", "the parser")
    assert title() == ("command", "/review the parser")
    transcript.note("summary", summary="Summed up", leafUuid=transcript.last_uuid)
    assert title() == ("summary", "Summed up")
    transcript.note("ai-title", aiTitle="First").note("ai-title", aiTitle="Second")
    assert title() == ("ai", "Second")
    transcript.title("Mine").note("ai-title", aiTitle="Third")
    assert title() == ("custom", "Mine")


def test_an_opening_plan_gives_its_heading(transcript, journal):
    transcript.prompt("Implement it", planContent="# Plan: Cache the feed\nSteps").chat()

    assert journal.ingest(transcript).only_session().title == "Cache the feed"


def test_a_summary_titles_the_session_that_it_points_into(new, journal):
    described = new().prompt("about the cache")
    early = described.last_uuid
    holder = new().note("summary", summary="Late", leafUuid=described.reply().last_uuid)
    journal.ingest(
        holder.note("summary", summary="Early", leafUuid=early).prompt("about the queue")
    )

    journal.ingest(described)

    assert journal.session(described).title == "Late"
    assert journal.session(holder).title == "about the queue"


def test_a_title_is_masked_and_then_cut(transcript, journal):
    key = "ghp_" + "Ab1Cd2Ef3" * 4
    session = journal.ingest(transcript.prompt("word\n" * 17 + key + " more" * 9)).only_session()

    assert len(session.title) <= 100 and "\n" not in session.title
    assert "Ab1" not in session.title and "ab1" not in session.slug


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("Don't ../ break: it?", "dont-break-it"),
        ("修复 连接超时", "修复-连接超时"),
        ("हिन्दी पाठ", "हिन्दी-पाठ"),
        ("???", "session"),
        ("a" * 90, "a" * 60),
    ],
)
def test_slugs(transcript, journal, title, slug):
    assert journal.ingest(transcript.chat().title(title)).only_session().slug == slug


def test_without_timestamps_the_date_is_the_files(transcript, journal):
    os.utime(transcript.prompt("hello", timestamp=None).save().path, (0, 1_700_000_000))

    assert journal.ingest().only_session().started_at == "2023-11-14T22:13:20.000Z"
