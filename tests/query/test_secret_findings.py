"""`journal secrets` groups by value, ranks, and takes dismissals. None of that unmasks anything."""

import json

import pytest

KEY = "ghp_" + "Ab1Cd2Ef3" * 4
OTHER_KEY = "AKIA" + "Q7ZP2M4XW9RT5KLB"
PRIVATE_KEY = f"-----BEGIN PRIVATE KEY-----\n{'MIIEvQk9' * 8}\n-----END PRIVATE KEY-----"


def listed(journal, *options):
    return list({one["id"]: one for one in journal.json("secrets", *options)}.values())


def test_the_gravest_come_first_and_each_value_once(new, journal):
    journal.ingest(
        new().chat(PRIVATE_KEY).bash(f"export GH={KEY} # for CI"),
        new(at="2026-03-03T10:00:00Z")
        .chat("password=MASKED")
        .prompt("password=Tr0ub4dor93x")
        .reply(KEY),
    )

    assert [(one["kind"], one["severity"]) for one in listed(journal)] == [
        ("private_key", "critical"),
        ("github_token", "high"),
        ("password", "medium"),
        ("password", "low"),
    ]
    assert listed(journal)[1]["context"] == "export GH=ghp_[redacted] # for CI"
    _, out, err = journal.run("secrets")
    assert out.count("github_token") == 1 and "2 times in 2 sessions" in out
    assert "3 possible secrets, and 1 unlikely" in err


@pytest.mark.parametrize(
    "text",
    [
        "password=MASKED",
        "DB_PASSWORD=postgres",
        "postgres://app:test_db_123@localhost/app",
        "sk-ant-xxxxxxxxxxxxxxxxxxxxxxxx",
        "sk-ant-api03-1234567890abcdefghijklmnop",
        "sk-test-9fKq2LmZ8xW4vB7nT1cY",
        'name = input("Password: ") or exit("none")',
    ],
)
def test_a_false_alarm_is_left_out_or_ranked_last(transcript, journal, text):
    journal.ingest(transcript.chat(text))

    assert {one["severity"] for one in listed(journal)} <= {"low"}
    assert "secret" not in journal.run("export", "0").err


@pytest.mark.parametrize(
    "password", ["correcthorse", "Tr0ub4dor93x", "admin-9fKq2L", "my secret life"]
)
def test_a_password_of_ones_own_is_not(transcript, journal, password):
    assert (
        listed(journal.ingest(transcript.chat(f'password="{password}"')))[0]["severity"] == "medium"
    )


@pytest.mark.parametrize("text", ["sk_live_" + "51Hq9fKq2LmZ8xW4vB7n", "**Password**: `9fKq2Lm!`"])
def test_what_a_reply_may_repeat_is_masked_in_its_ending(transcript, journal, text):
    journal.ingest(transcript.chat().reply(f"It is set up with {text} now."))

    assert "9fKq" not in journal.ok("show", "0", "--outline") and len(listed(journal)) == 1


def test_the_context_gives_away_no_neighbour(transcript, journal):
    neighbour = "wJal7Xr2UtnFEMI/K7MDENG/bPxRf1CYzq81Lm0p"
    journal.ingest(
        transcript.chat(f"me,{OTHER_KEY},{neighbour}\nsesame, password=sesame\nhidden").title(
            "Keys"
        )
    )

    printed = journal.ok("secrets") + journal.ok("secrets", "--json")
    assert "me,AKIA[redacted]," in printed
    assert not any(word in printed for word in ("wJal", "sesame", "hidden"))


def test_a_dismissal_lasts_and_unmasks_nothing(transcript, new, journal, other):
    journal.ingest(transcript.chat(f"use {KEY} and password=postgres"))
    ids = [one["id"] for one in listed(journal)]
    journal.ok("secrets", "--dismiss", ids[0], "--dismiss", ids[1][:5])

    journal.ingest(new(at="2026-03-09T10:00:00Z").chat(KEY)).ok("ingest", "--rebuild")
    other.ok("merge", str(journal.db))
    assert listed(journal) == listed(other) == []
    assert "2 dismissed" in journal.run("secrets").err
    assert "secret" not in journal.run("export", transcript.id).err
    for command in (
        ["export", transcript.id, "--redact"],
        ["search", "use"],
        ["digest", "2026-03"],
    ):
        assert "Ab1" not in journal.ok(*command) and "postgres" not in journal.ok(*command)

    journal.ok("secrets", "--dismiss", ids[0], "--undo")
    assert [one["id"] for one in listed(journal)] == ids[:1]
    assert [one["id"] for one in listed(journal, "--dismissed")] == ids[1:]


def test_forgetting_its_sessions_erases_a_dismissals_hash(transcript, journal):
    journal.ingest(transcript.chat(KEY)).ok("secrets", "--dismiss", listed(journal)[0]["id"])
    digest = journal.value("SELECT value FROM marks")

    journal.ok("forget", transcript.id, "--yes")

    assert digest.encode() not in journal.bytes_on_disk()


def test_an_unknown_id_dismisses_nothing(transcript, journal):
    known = listed(journal.ingest(transcript.chat(KEY)))[0]["id"]

    assert "nope" in journal.refuses("secrets", "--dismiss", known, "--dismiss", "nope", status=1)
    assert len(listed(journal)) == 1
    assert "--dismiss" in journal.refuses("secrets", "--undo")


def test_an_exports_count_agrees(new, journal, tmp_path):
    first = new().chat(KEY).reply(KEY).bash("env", f"{OTHER_KEY} password=MASKED")
    journal.ingest(first, new().chat(KEY))

    assert "2 possible secrets" in journal.run("secrets").err
    assert "2 possible secrets" in journal.run("export", "--output-dir", str(tmp_path / "out")).err
    assert "1 possible secret " in journal.run("export", first.id, "--no-tools").err
    exported = json.loads(journal.ok("export", first.id, "--format", "json"))["secrets"]
    assert len({one["id"] for one in exported}) == len(listed(journal)) == 3
