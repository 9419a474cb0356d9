import pytest

from journal import secrets

# Joined here so that no scanner takes this file for a leak.
BODY = "Zq8Lm2Vx9Rt4Yb7Nc1Kd5Hf3Jg6Ps0Wu2Ea"


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("api_key", f"key=sk-ant-api03-{BODY}"),
        ("github_token", f"ghp_{BODY}"),
        ("github_token", f"github_pat_11{BODY}"),
        ("aws_key", "AKIA" + "ZQ8LM2VX9RT4YB7N"),
        ("aws_key", f"aws_secret_access_key = {BODY}/abcd"),
        ("slack_token", f"xoxb-1234567890-{BODY}"),
        ("google_key", f"AIza{BODY}"),
        ("bearer_token", f"Authorization: Bearer {BODY}"),
        ("jwt", f"eyJhbGciOiJIUzI1NiJ9.{BODY}.{BODY}"),
        (
            "private_key",
            f"-----BEGIN RSA PRIVATE KEY-----\n{BODY * 3}\n-----END RSA PRIVATE KEY-----",
        ),
        ("password", "DB_PASSWORD=Zq8Lm2Vx9R"),
        ("password", '{"password": "Zq8Lm2 Vx9R"}'),
        ("password", r'"{\"password\":\"Zq8Lm2Vx9R\"}"'),
        ("password", "PASSWORD=Tr0ub4dor&Zq8;Lm2"),
        ("password", 'password="it\'sLm2x"'),
        ("password", "password = Zq8Lm2Vx9R\n"),
        ("github_token", rf"line\nghp_{BODY}"),
        ("github_token", f"?t%3Dghp_{BODY}"),
        ("url_password", "postgres://app:p@ssLm2@db.example.com/app"),
        ("url_password", "postgres://app:Zq8Lm2Vx9R@db.example.com/app"),
    ],
)
def test_is_flagged_and_masked(kind, text):
    assert [finding.kind for finding in secrets.find(f"see {text} there")] == [kind]
    masked = secrets.mask(f"see {text} there").lower()
    assert "lm2" not in masked and masked.startswith("see ") and masked.endswith(" there")


@pytest.mark.parametrize(
    "text",
    [
        f"task-{BODY}",
        "sk-learn-model-selection-guide",
        "sk-ant-xxxxxxxxxxxxxxxxxxxxxxxx",
        "password=$VAR",
        'password="${DB_PASSWORD}"',
        "password=os.environ['PW']",
        "connect(password=password)",
        "password=settings.db_password",
        "if password==other",
        "password = args2.password\n",
        "password: string;\n",
        '"user=a\\npassword=" + password + "\\n"',
        "Bearer authentication/authorization",
        "https://user:<token>@example.com",
        "http://localhost:8080/@scope",
    ],
)
def test_is_no_alarm(text):
    assert secrets.find(text) == []


@pytest.mark.parametrize(
    "unit",
    ["sk-", "eyJ", "eyJaaaaaaaaa.", "://a:", "password=", "-----BEGIN PRIVATE KEY-----", "@"],
)
def test_a_long_run_of_openings_is_got_through(unit):
    """A quadratic scan of two megabytes would not end."""
    text = unit * (2**21 // len(unit)) + f" ghp_{BODY}"

    assert BODY not in secrets.mask(text)


def test_the_next_parameter_is_not_masked_with_a_password():
    assert secrets.mask("?password=Zq8Lm2&user=me") == "?password=[redacted]&user=me"


def test_a_secret_that_only_its_key_gives_away(transcript, journal):
    journal.ingest(transcript.tool("mcp__db__connect", {"host": "wombat", "password": "Zq8Lm2"}))

    assert [one["kind"] for one in journal.json("secrets")] == ["password"]
    assert "Zq8" not in journal.ok("search", "wombat", "--json")


def test_findings_are_listed_masked_and_the_text_is_kept(transcript, journal):
    transcript.prompt(f"use ghp_{BODY}").bash(f"export K=AIza{BODY}", "password=Zq8Lm2Vx9R")
    journal.ingest(transcript)

    assert [(one["kind"], one["where"]) for one in journal.json("secrets")] == [
        ("github_token", "prompt"),
        ("google_key", "Bash input"),
        ("password", "Bash output"),
    ]
    assert "Lm2" not in journal.ok("secrets") + journal.ok(
        "show", transcript.id, "--redact", "--full"
    )
    assert journal.prompts() == [f"use ghp_{BODY}"]


@pytest.mark.parametrize("form", ["md", "html", "json", "events"])
def test_an_export_warns_or_redacts(transcript, journal, form):
    agent = transcript.prompt(f"use ghp_{BODY}").delegate(f"with\nghp_{BODY}").reply(f"ghp_{BODY}")
    transcript.edit("a.env", "", f"x\nghp_{BODY}").bash("x " * 90 + f"ghp_{BODY}", f"ghp_{BODY}")
    transcript.tool("mcp__db__connect", {"env": {"DB_PASSWORD": "Zq8Lm2 Vx9R"}})
    export = ("export", transcript.id, "--format", form, "--include-subagents")
    journal.ingest(transcript, agent)

    plain, redacted = journal.run(*export), journal.run(*export, "--redact")

    assert BODY in plain.out and "possible secrets" in plain.err
    assert "Zq8" not in redacted.out and redacted.err == ""


HEREDOC = "cat > db.yml <<EOF\npassword: Tr0ub4dor93x\nport: 5432\nEOF"


@pytest.mark.parametrize("is_of_format_1", [False, True])
def test_a_calls_one_line_summary_does_not_give_a_secret_away(transcript, journal, is_of_format_1):
    journal.ingest(transcript.chat().bash(HEREDOC))
    assert "Tr0ub4dor93x" not in journal.value("SELECT summary FROM tool_calls")
    if is_of_format_1:
        journal.rows("UPDATE tool_calls SET summary = ?", " ".join(HEREDOC.split()))

    for command in (["show"], ["show", "--json"], ["export"], ["export", "--format", "html"]):
        shown = journal.ok(*command, "0", "--redact")
        assert "db.yml" in shown and "Tr0ub4dor93x" not in shown


def test_nor_does_a_spelling_correction(transcript, journal):
    journal.ingest(transcript.chat().bash(HEREDOC + "\npassword: Troubadour9x\n", "wombat"))

    for options in ([], ["--json"]):
        outcome = journal.run("search", "troubadur9x", *options)
        assert outcome.status == 0 and "troubadour" not in (outcome.out + outcome.err).lower()
    assert journal.json("search", "wombet")["corrections"] == {"wombet": ["wombat"]}
