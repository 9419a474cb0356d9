"""Each kind of call is drawn as what it is, wherever a session is shown."""

import html
import re

import pytest

OPTIONS = [{"label": "Redis", "description": "In memory"}, {"label": "Disk"}, {"label": "S3"}]
QUESTIONS = [{"question": 'Which "cache"?', "options": OPTIONS}, {"question": "How large?"}]
ANSWERS = (
    'User has answered your questions: "Which "cache"?"="Redis, S3", "How large?"="say "1 GB"".'
    " You can now continue with the user's answers in mind."
)
TODOS = [
    {"content": "Dig the hole", "status": "completed", "activeForm": "Digging"},
    {"content": "Plant the tree", "status": "in_progress"},
    {"content": "Water it", "status": "pending"},
]


@pytest.fixture(params=["terminal", "html", "md"])
def drawn(request, transcript, journal):
    """Gives the text that a reader of the session would see, from its first call on."""

    def draw(*others, options=()):
        journal.ingest(transcript, *others)
        if request.param == "terminal":
            return journal.ok("show", transcript.id, *options).partition("Glad to help.")[2]
        text = journal.ok("export", transcript.id, "--format", request.param, *options)
        text = text.rpartition("Glad to help.")[2]
        return html.unescape(re.sub("<[^>]*>", "", text))

    transcript.chat()
    return draw


def test_a_plan(transcript, drawn):
    transcript.tool("ExitPlanMode", {"plan": "# Plant trees\n\nDig first.\n\nThen water."})

    text = drawn()

    assert "ExitPlanMode Plant trees" in text and "approved" in text
    assert "Then water." in text and "\\n" not in text


def test_questions_with_their_answers(transcript, drawn):
    transcript.tool("AskUserQuestion", {"questions": QUESTIONS}, ANSWERS)

    lines = re.findall("[◉○] .*", drawn())

    assert lines == ["◉ Redis — In memory", "○ Disk", "◉ S3", '◉ say "1 GB"']


def test_a_checklist(transcript, drawn):
    text = drawn(transcript.tool("TodoWrite", {"todos": TODOS}))

    assert "1 of 3 done ▶ Plant the tree" in text and "activeForm" not in text
    assert re.findall("[☑▶☐] .*", text)[1:] == ["☑ Dig the hole", "▶ Plant the tree", "☐ Water it"]


def test_a_task_has_the_name_that_it_had_then(transcript, drawn):
    for name in ("Dig the hole", "Fill it in"):
        transcript.tool("TaskCreate", {"subject": name}, "Task #4 created successfully")
        transcript.tool("TaskUpdate", {"taskId": "4", "status": "completed"}, "Updated task #4")
    transcript.tool("TaskUpdate", {"taskId": "9", "status": "deleted"})

    names = re.findall(r"TaskUpdate (. \w+ \w+)", drawn())

    assert names == ["☑ Dig the", "☑ Fill it", "☒ Task 9"]


def test_only_a_result_that_says_something_is_on_show(transcript, journal):
    transcript.edit(f"/x/app/{'deep/' * 40}name.py", output="The file name.py has been updated.")
    transcript.tool("TaskUpdate", {"taskId": "8", "status": "completed"}, "Task not found")

    for command in ("show", "export"):
        text = journal.ingest(transcript).ok(command, transcript.id)
        assert "deep/name.py +2 -1" in text and "Task not found" in text
        assert "has been updated" not in text


def test_no_input_is_lost(transcript, journal):
    question = {"question": "Which?", "options": [{"label": "A", "preview": "def a(): ..."}]}
    transcript.tool("AskUserQuestion", {"questions": [question]})
    transcript.tool("ExitPlanMode", {"plan": "Dig", "allowedPrompts": [{"prompt": "run make"}]})
    transcript.tool("Edit", {"file_path": "/a", "new_string": "b", "replace_all": True})
    journal.ingest(transcript)

    for command, *options in (["show", "--full"], ["export"], ["export", "--format", "html"]):
        text = journal.ok(command, transcript.id, *options)
        assert all(part in text for part in ("def a(): ...", "run make", "replace_all: true"))


def test_a_subagent_names_its_parents_task(transcript, journal):
    transcript.chat().tool("TaskCreate", {"subject": "Dig the hole"}, "Task #1 created")
    agent = transcript.delegate("dig").tool("TaskUpdate", {"taskId": "1", "status": "completed"})

    assert "☑ Dig the hole" in journal.ingest(transcript, agent).ok("show", agent.id)


@pytest.mark.parametrize(
    "odd", [{}, {"plan": 1, "questions": [1, {"options": 2}], "todos": [{}], "taskId": []}, [1]]
)
def test_odd_input_is_still_shown(transcript, drawn, odd):
    tools = ["ExitPlanMode", "AskUserQuestion", "TodoWrite", "TaskUpdate", "Bash", "Edit"]
    for tool in tools:
        transcript.tool(tool, odd, f"refused {tool}", is_error=True)

    assert re.findall(r"refused (\w+)", drawn()) == tools
