"""Text that a program wrote under the user's label, and what a person sent that looks like it."""

import json

import pytest

HANDLE = json.dumps(
    {"task_id": "a1", "tool_use_id": "t", "description": "Research", "task_type": "local_agent"}
)
TEAMMATE = '<teammate-message teammate_id="w1">the tests pass</teammate-message>'
REMINDER = "<system-reminder>x</system-reminder>"
PLAN = "Implement the following plan:\n\n# Fix E2E Test Issues\n\n1. Wait for the server"

MACHINE = [
    HANDLE,
    f"Another Claude session sent a message:\n{TEAMMATE}",
    f"Another Claude session sent a message while you were working:\n{TEAMMATE}\n\nWeigh it.",
    "A background job finished a task:\n<job-result>ok</job-result>\nCarry on.",
    '<ci-monitor-event pr="7">the build is red</ci-monitor-event>',
    "<not-invented-yet>\n<id>4</id>\n</not-invented-yet>\n<not-known>x</not-known>",
    '<wake-up reason="timer"/>',
    "<bash-notification>\n<shell-id>b</shell-id>\n</bash-notification>\nRead the output file.",
    '<channel source="chat">hello</channel>',
    "<system-reminder>be brief</system-reminder>\n<side-sessions-event>x</side-sessions-event>",
    "<<autonomous-loop>>",
    "[SYSTEM NOTIFICATION - NOT USER INPUT]\nA job ended.",
    json.dumps(json.loads(HANDLE), indent=2),
    '{"type": "shutdown_request", "from": "lead"}',
    'Message from another session:\n\n<teammate-message color="red">hi</teammate-message>',
    '<monitor-event id="1">why did it fail?</monitor-event>\nRead the output file: /tmp/x',
    "The coordinator sent a message while you were working:\nstop",
    "PostToolUse:Edit hook feedback:\nlint failed",
    "Unknown skill: deploy",
    '2 background agents were stopped by the user: "a", "b".',
]
SENT = [
    '{"name": "app", "version": "1.0.0"}',
    '{\n  "task_id": "7",\n  "task_type": "export"\n}',
    '{"task_id": 5, "state": "FAILURE"} why does this job fail?',
    '[{"id": 1}, {"id": 2}]',
    "<div><p>hello</p></div>",
    "<!DOCTYPE html>\n<html></html>",
    "<my-button>Save</my-button> does not render",
    '<my-card class="wide">Hello</my-card>',
    "<app-root>\n  <div>Loading</div>\n</app-root>",
    "why is this blank:\n<my-widget></my-widget>",
    "The page shows:\n<error-message>no such user</error-message>",
    "<task_description>Port the parser</task_description>",
    "<goals>ship it</goals>",
    "<never-closed> is what I see",
    "[2026-03-02 10:00:01] ERROR connection refused\n[2026-03-02 10:00:02] retrying",
    "Implement the following plan:\nrename the module, then fix the tests",
    "Implement the following plan:\n1. add a cache\n```sh\n# run the tests\nmake\n```",
    "The customer sent a broken file:\n<purchase-order>x</purchase-order>",
    "The job returned:\n<job-result>none</job-result>\nWhy is it empty?",
    f"why does my session show:\n{TEAMMATE}",
    '<web-app xmlns="urn:x"><servlet>a</servlet></web-app>',
    '<uses-permission android:name="INTERNET" />',
    "<mat-form-field>\n<mat-label>Name</mat-label>\n</mat-form-field>",
    "<router-outlet></router-outlet>",
    "<error-log>boom</error-log>\n<my-question>what now</my-question>",
    "<push-notification></push-notification> does not render",
    "<use-hook> is the component to rename",
    "Your response above was stopped by my wifi, go on",
    "[SYSTEM NOTIFICATION] disk full: what does this alert mean?",
    "Unknown skill: deploy is what it says",
    '{"task_id": "c1", "task_type": "email", "status": "FAILURE", "error": "timeout"}',
    '{"error": "card_declined", "request_id": "req_1"}',
]


@pytest.mark.parametrize("how", ["prompt", "enqueue", "queued"])
def test_what_a_program_wrote_is_a_notice_and_no_title(transcript, journal, how):
    for text in MACHINE:
        getattr(transcript, how)(text).reply()

    session = journal.ingest(transcript.prompt("why is the build red?")).only_session()

    assert journal.prompts() == [session.title] == ["why is the build red?"]
    assert journal.value("SELECT count(*) FROM messages WHERE kind = 'notice'") == len(MACHINE)


@pytest.mark.parametrize("how", ["prompt", "enqueue", "queued"])
def test_pasted_json_html_and_logs_are_prompts(transcript, journal, how):
    for text in SENT:
        getattr(transcript, how)(text).reply()

    assert journal.ingest(transcript).prompts() == SENT


@pytest.mark.parametrize("fields", [{"origin": {"kind": "human"}}, {"promptSource": "typed"}])
def test_a_record_that_names_a_person_is_believed(transcript, journal, fields):
    for text in [*MACHINE[:3], PLAN]:
        transcript.prompt(text, **fields)

    assert journal.ingest(transcript).prompts() == [*MACHINE[:3], PLAN]


@pytest.mark.parametrize(("arrives", "kind"), [(False, "notice"), (True, "prompt")])
def test_queued_json_with_an_id_needs_to_arrive(transcript, journal, arrives, kind):
    text = '{"type": "wake", "job_id": "w1"}'
    journal.ingest(transcript.enqueue(text))
    if arrives:
        journal.ingest(transcript.note("queue-operation", operation="dequeue").prompt(text))

    assert journal.messages() == [(kind, text)]


@pytest.mark.parametrize(
    "fields", [{"isMeta": True}, {"promptSource": "system"}, {"origin": {"kind": "peer"}}]
)
def test_plain_words_in_the_queue_may_turn_out_to_be_a_programs(transcript, journal, fields):
    journal.ingest(transcript.enqueue("check the deploy again"))
    transcript.note("queue-operation", operation="dequeue")
    transcript.prompt("check the deploy again", **fields).reply("Fine.").prompt("now fix the docs")

    session = journal.ingest(transcript).only_session()

    assert [kind for kind, _ in journal.messages()] == ["notice", "reply", "prompt"]
    assert (session.title, session.user_messages) == ("now fix the docs", 1)


def test_context_that_quotes_a_queued_prompt_does_not_replace_it(transcript, journal):
    transcript.enqueue("use staging").prompt("The user wrote:\nuse staging", isMeta=True)

    assert journal.ingest(transcript).prompts() == ["use staging"]


def test_a_queued_notification_is_stored_once_however_late_it_arrives(transcript, journal):
    transcript.enqueue(TEAMMATE).prompt("something else").reply("Yes.").prompt(TEAMMATE)

    assert [kind for kind, _ in journal.ingest(transcript).messages()] == [
        *("prompt", "reply", "notice")
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_plan_is_known_without_its_field(transcript, journal, line_end):
    session = journal.ingest(transcript.prompt(PLAN.replace("\n", line_end)).reply()).only_session()

    assert (session.title, session.title_source) == ("Fix E2E Test Issues", "plan")
    assert session.user_messages == 0


def paste(text):
    return f'<pasted_content id="7c1a">\n{text}\n</pasted_content id="7c1a">'


@pytest.mark.parametrize(
    ("content", "prompt", "title"),
    [
        (
            f"{paste('text')}\n\nwhy does this fail?",
            "text\n\nwhy does this fail?",
            "why does this fail?",
        ),
        (f"compare\n{paste('a')}\nwith\n{paste('b')}", "compare\na\nwith\nb", "compare with"),
        (f"{paste('KeyError in parser')}\nok", "KeyError in parser\nok", "KeyError in parser ok"),
        (f"compare{paste('a')}{paste('b')}with", "compare\na\nb\nwith", "compare with"),
        (
            f"<error-log>{paste('a')}</error-log>",
            "<error-log>a</error-log>",
            "<error-log></error-log>",
        ),
        (paste(TEAMMATE), TEAMMATE, TEAMMATE),
        (
            paste("<system-reminder>x</system-reminder>"),
            *["<system-reminder>x</system-reminder>"] * 2,
        ),
        (paste("a <\\/pasted_content> tag"), *["a </pasted_content> tag"] * 2),
        ('what is <pasted_content id="1">?', *['what is <pasted_content id="1">?'] * 2),
    ],
)
def test_pastes_are_unwrapped(transcript, journal, content, prompt, title):
    journal.ingest(transcript.enqueue(content).prompt(content))

    assert journal.messages() == [("prompt", prompt)] and journal.only_session().title == title


def test_the_typed_words_make_the_title_though_the_queue_had_no_tags(transcript, journal):
    transcript.enqueue("KeyError\nwhy does this fail?")

    journal.ingest(transcript.prompt(f"{paste('KeyError')}\nwhy does this fail?"))

    assert journal.only_session().title == "why does this fail?"


def test_newer_bookkeeping_gives_no_warning(transcript, journal):
    for type in """agent-color agent-setting tools-used artifact-comment-monitor ended-by-model
        artifact-autoreact-ledger isolation-latch observer-ref history-suppression dev-mods
        attribution-snapshot memory-mode""".split():
        transcript.note(type)
    transcript.chat().save()

    assert journal.run("ingest", "--strict", "--quiet") == (0, "", "")
