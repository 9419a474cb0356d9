from random import Random

import pytest
import yaml
from markdown_it import MarkdownIt

from journal.formatting import safe_markdown
from tests.builder import PNG, image, text

HOSTILE_TITLES = [
    "../../etc/passwd",
    "CON",
    "a: b # c",
    '"quoted" \\ it\'s',
    "--- ",
    "!!python/object:os.system {a}",
    "*star &anchor",
    "null",
    "🎉" * 100,
    "长" * 100,
    "line\u2028break\x85",
]


def front_matter(note):
    return yaml.safe_load(note.split("\n---\n")[0])


def notes_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.md"))


@pytest.fixture
def export(journal, home):
    """Exports all into `vault`, and returns what became of each session."""
    return lambda: [one["status"] for one in journal.json("export", "--output-dir", home / "vault")]


@pytest.mark.parametrize("title", HOSTILE_TITLES)
def test_a_hostile_title_is_safe_as_a_name_and_as_yaml(transcript, journal, home, export, title):
    journal.ingest(transcript.chat().title(title))
    export()

    (note,) = (home / "vault/app").glob("2026-03-02-*.md")
    fields = front_matter(note.read_text(encoding="utf-8"))

    assert (fields["id"], fields["title"]) == (transcript.id, journal.only_session().title)
    assert export() == ["unchanged"]


def test_code_fences_survive_backticks(transcript, journal):
    output = "```\n</details>\n````\n# not a heading"
    journal.ingest(transcript.prompt("go").reply("```python\nleft open").bash("cat a.md", output))

    blocks = MarkdownIt().parse(journal.ok("export", "0"))

    assert [one.content for one in blocks if one.type == "fence"] == [
        "left open\n",
        "cat a.md\n",
        f"{output}\n",
    ]


@pytest.mark.parametrize(
    "hostile",
    [
        "<script>x</script> <img src=x>",
        "![a](http://example.com/x.png)",
        "[a]: http://example.com/x.png\n\n![a]",
        "`open\n`<img src=x>`",
        "- ```\n  code\n  ```\n<img src=x>",
        "[a](http://x`) <img src=x> `",
        "\t```\n```\n<img src=x>\n```",
        "\\``a`<img src=x>`",
        "# <img src=x>\n<img src=x>\n===",
        "- item\n\n  ```\n<img src=x>\n```",
    ],
)
def test_transcript_text_never_becomes_markup(transcript, journal, hostile):
    journal.ingest(transcript.prompt(hostile).reply(hostile).thinking(hostile).bash(hostile))

    page = MarkdownIt().render(journal.ok("export", "0").split("\n---\n", 1)[1])

    assert "<img" not in page and "<script" not in page


def test_images_go_under_assets(transcript, journal, home, export):
    journal.ingest(transcript.chat([text("see"), image()]))
    export()

    (asset,) = (home / "vault/app/assets").iterdir()
    (note,) = (home / "vault/app").glob("*.md")

    assert asset.read_bytes() == PNG and f"(assets/{asset.name})" in note.read_text("utf-8")


def test_again_rewrites_only_what_changed(new, journal, export):
    still, growing = new().chat("one thing"), new().chat("another thing")
    journal.ingest(still, growing, new().prompt("trivial"))
    assert export() == ["written"] * 2

    journal.ingest(growing.prompt("more"))

    assert sorted(export()) == ["unchanged", "written"]


def test_a_session_is_renamed_not_doubled(transcript, journal, home, export, configure):
    journal.ingest(transcript.chat().title("Old"))
    export()

    configure('[aliases]\n"/x/app" = "/x/shop"')
    journal.ingest(transcript.title("New"))

    assert export() == ["renamed"]
    assert notes_in(home / "vault") == ["shop/2026-03-02-new.md"]


def test_equal_titles_and_strangers_files_are_not_overwritten(new, journal, home, export):
    theirs = home / "vault/app/2026-03-02-same.md"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("mine")
    journal.ingest(new().chat().title("Same"), new().chat().title("Same"))

    assert (export(), export()) == (["written"] * 2, ["unchanged"] * 2)
    assert len(notes_in(home / "vault")) == 3 and theirs.read_text() == "mine"


def test_a_note_edited_by_hand_is_left(transcript, journal, home, export):
    journal.ingest(transcript.chat())
    export()
    (note,) = (home / "vault").rglob("*.md")
    note.write_bytes(edited := note.read_bytes() + b"My thoughts\n")

    journal.ingest(transcript.prompt("more"))

    assert export() == ["edited"] and note.read_bytes() == edited


def test_a_transcript_that_was_never_ingested(transcript, journal):
    note = journal.ok("export", transcript.chat("from a file").save().path)

    assert front_matter(note)["title"] == "from a file" and not journal.db.exists()


def test_many_sessions_need_a_folder(journal):
    assert "--output-dir" in journal.ingest().refuses("export")
    assert "--output-dir" in journal.refuses("export", "--output-dir", "")


@pytest.mark.parametrize("seed", range(3))
def test_no_mix_of_marks_lets_a_tag_through(seed):
    random, parser = Random(seed), MarkdownIt().enable("table")
    pieces = [
        *"\n\n\n`\\ \t>#|![]()",
        "```",
        "~~~",
        "- ",
        "1. ",
        "  ",
        "<img src=x>",
        "![a](b)",
        "a",
    ]

    for _ in range(1500):
        source = "".join(random.choices(pieces, k=random.randint(1, 14)))
        for written in (
            safe_markdown.block(source, 2),
            safe_markdown.quote(source),
            safe_markdown.inline(source),
        ):
            assert "<img" not in parser.render(written), source
        assert parser.render(f"{safe_markdown.block(source, 0)}\n\n# End").endswith(
            "<h1>End</h1>\n"
        ), source
