import subprocess

from tests.driver import posix_only

KEY = "ghp_" + "aB3dE5fG7h" * 3 + "Jk9LmN"
DECLINED = "The user doesn't want to proceed with this tool use."


def listed(journal, *arguments):
    return [one["command"] for one in journal.json("commands", *arguments)]


def test_each_once_with_how_it_fared(new, journal):
    first = new().chat().bash("make test", is_error=True).bash("make test").bash("make lint")
    second = new(at="2026-03-03T10:00:00Z").prompt("go").bash("make test")
    passed = second.last_call
    second.bash("make test\n", is_error=True).bash("make docs", is_error=True)
    second.bash("make clean", DECLINED, is_error=True).edit("/x/app/make")
    second.tool("Bash", {"command": "make run", "run_in_background": True})
    journal.ingest(first, second, first.fork("f0").chat())

    found = journal.json("commands")

    assert found[0] == {
        "command": "make test",
        "runs": 4,
        "worked": 2,
        "failed": 2,
        "last_worked_at": "2026-03-03T10:00:10.000Z",
        "last_run_at": "2026-03-03T10:00:30.000Z",
        "project": "app",
        "session_id": second.id,
        "anchor": passed,
    }
    assert journal.ok("commands").splitlines()[::3] == [
        "# worked 2 of 4 times, last 2026-03-03 10:00 · app · 00000002",
        "# worked once, last 2026-03-02 10:01 · app · 00000001",
        "# outcome not known in 1 run, last 2026-03-03 10:01 · app · 00000002",
        "# never worked in 1 run, last 2026-03-03 10:00 · app · 00000002",
    ]


def test_the_query_is_in_the_command_itself(transcript, journal):
    for command in ("docker run --rm web", "Docker ps", 'grep "100%_\\d" ÜBER.md', "ls"):
        transcript.tool("Bash", {"command": command, "description": "docker things"}, "docker")
    journal.ingest(transcript)

    assert listed(journal, "docker") == ["Docker ps", "docker run --rm web"]
    assert listed(journal, "web", "--rm") == ["docker run --rm web"]
    for query in ("%", "über", '"100%_\\d"'):
        assert listed(journal, query) == ['grep "100%_\\d" ÜBER.md']
    assert "No command has 'podman'" in journal.refuses("commands", "podman", status=1)


def test_those_that_run_the_words_come_first(transcript, journal):
    commands = ["go test -race .", "gh pr create --body 'go test a race'", "go test -trace=out"]
    for command in commands:
        transcript.bash(command)
    journal.ingest(transcript)

    assert listed(journal, "go", "test", "race")[0] == commands[0]
    assert listed(journal, '"test -race"') == commands[:1]


def test_filters_order_and_limit(new, journal):
    long = new().chat().bash("ls").bash("ls").at("2026-03-05T10:00:00Z").bash("pwd")
    journal.ingest(long, long.delegate("look").bash("id"), new(cwd="/x/blog").chat().bash("df"))

    assert listed(journal, "--project", "app") == ["id", "pwd", "ls"]
    assert listed(journal, "--since", "2026-03-05") == ["id", "pwd"]
    assert listed(journal, "--sort", "count", "--limit", "1") == ["ls"]
    assert "1 of 4 commands" in journal.run("commands", "--limit", "1", "--json").err


@posix_only
def test_what_is_printed_can_be_pasted(transcript, journal):
    text = "x" * 500
    command = f"while read -r line; do echo $line; done <<'EOF'\n{text}\n\tsecond\nEOF"

    printed = journal.ingest(transcript.chat().bash(command)).ok("commands")

    ran = subprocess.run(["/bin/sh"], input=printed, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == (f"{text}\nsecond\n", "")


def test_secrets_and_escape_codes_are_not_shown(transcript, journal):
    transcript.chat().bash(f"TOKEN={KEY} deploy \x1b[2J").bash(f"TOKEN={KEY[:-1]}x deploy \x1b[2J")
    journal.ingest(transcript)

    assert journal.ok("commands").splitlines()[1:] == ["TOKEN=ghp_[redacted] deploy ", ""]
    assert KEY not in journal.ok("commands", "--json") and listed(journal, KEY[:12]) == []
