import pytest


@pytest.mark.parametrize(
    ("prompts", "reply_chars", "calls", "is_trivial"),
    [
        (2, 199, 0, True),
        (2, 200, 0, False),
        (1, 5000, 0, True),
        (1, 1, 9, True),
        (1, 1, 10, False),
        (1, 1, 40, False),
    ],
)
def test_thresholds(transcript, journal, prompts, reply_chars, calls, is_trivial):
    for _ in range(prompts):
        transcript.prompt("do it")
    for _ in range(calls):
        transcript.bash("ls")

    session = journal.ingest(transcript.reply("x" * reply_chars)).only_session()

    assert (session.user_messages, session.is_trivial) == (prompts, is_trivial)


def test_a_subagents_calls_count_and_it_follows_its_parent(transcript, journal):
    agent = transcript.prompt("do it").delegate("do it all")
    assert journal.ingest(transcript, agent).column("SELECT is_trivial FROM sessions") == [1, 1]

    for _ in range(9):
        agent.bash("ls")

    assert journal.ingest(agent).column("SELECT is_trivial FROM sessions") == [0, 0]


def test_a_trivial_session_is_hidden_until_it_grows(new, journal):
    kept, short = new().chat().save(), new().prompt("hi").save()

    assert "1 session kept, 1 set aside as trivial" in journal.ok("ingest")
    assert journal.listed() == [kept.id]
    assert len(journal.listed("--all")) == 2
    assert len(journal.ingest(short.chat()).listed()) == 2


def test_the_config_moves_the_thresholds_for_what_is_stored(new, journal, configure):
    short, scripted = new().prompt("hi").reply("ok"), new()
    for _ in range(10):
        scripted.bash("ls")
    assert journal.ingest(short, scripted).listed() == [scripted.id]

    configure("min_user_messages = 1\nmin_assistant_text_chars = 0\nsubstantial_tool_calls = 0")

    assert journal.ingest().listed() == [short.id]
