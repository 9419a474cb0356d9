import pytest

from tests.agents.others.writers import Cursor, read


def test_a_directory_that_no_call_names_is_looked_for_on_the_disk(journal, home):
    (home / "my.app").mkdir()
    session = Cursor(cwd=home / "my.app").add("user", type="text", text="Hello")

    assert read(journal, session).only_session().project == session.cwd


def test_a_directory_that_has_gone_is_known_once_a_call_names_it(journal):
    session = Cursor(cwd="/x/my-app").add("user", type="text", text="Hello")
    assert read(journal, session).only_session().project == "x-my-app"

    assert read(journal, session.prompt("Look")).only_session().project == "/x/my-app"


def test_a_session_with_no_path_in_it_can_be_excluded(journal, configure):
    configure('exclude = ["/x/my-app"]')

    read(journal, Cursor(cwd="/x/my-app").add("user", type="text", text="walrus"))

    assert b"walrus" not in journal.everything_held()


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("Tuesday, Apr 14, 2026, 3:05 PM (UTC+2)", "2026-04-14T13:05:00.000Z"),
        ("Tuesday, April 14, 2026, 12:05 AM (UTC-5:30)", "2026-04-14T05:35:00.000Z"),
        ("Tuesday, Apr 44, 2026, 3:05 PM (UTC+2)", None),
    ],
)
def test_a_time_in_words(journal, written, stored):
    text = f"<timestamp>{written}</timestamp>\n<user_query>Hello</user_query>"

    read(journal, Cursor().add("user", type="text", text=text))

    assert journal.rows("SELECT timestamp, text FROM messages") == [(stored, "Hello")]


def test_two_sessions_that_open_alike_are_no_copies(journal):
    read(journal, Cursor(1, has_times=False).chat(), Cursor(2, has_times=False).chat())

    assert journal.json("stats")["totals"]["prompts"] == 4


def test_a_subagent_and_a_transcript_of_plain_text(journal):
    parent, child = Cursor().chat().save(), Cursor(2).prompt("Look around")
    (parent.path.parent / "subagents").mkdir()
    (parent.path.parent / "subagents" / child.path.name).write_bytes(child.bytes())
    old, text = (
        parent.path.parent.with_name("old.txt"),
        "user:\n<user_query>\nHi\n</user_query>\n\n",
    )
    for more in ("", "assistant:\nHel", "lo\n"):
        old.write_text(text := text + more)
        read(journal, parent)

    assert journal.session(child).root_id == parent.id
    assert journal.rows("SELECT kind, text FROM messages WHERE session_id = 'cursor-old'") == [
        ("prompt", "Hi"),
        ("reply", "Hello"),
    ]
