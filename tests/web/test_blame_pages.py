import pytest
from playwright.sync_api import expect

from tests.web.conftest import expect_on_show

KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEowIBAAKCAQEA7bq98s3Fk2LmZx0pQ\n" * 3
TAX = f"{KEY}-----END RSA PRIVATE KEY-----\ndef tax(price):\n    return round(price * RATE, 2)\n"


@pytest.fixture
def shop(new, repo, journal, serve):
    """One session wrote a file, and a person committed it."""
    writer = new("writer", cwd=repo.path).chat("charge tax at the checkout")
    repo.write(writer.reply("Rounding twice loses a cent."), "tax.py", TAX)
    repo.put("private.txt", "no session saw this\n").commit("Add tax")
    reader = new("reader", cwd=repo.path).chat("what is in tax.py?")
    return serve(journal.ingest(writer, reader.tool("Read", {"file_path": str(repo / "tax.py")})))


def test_from_a_most_changed_file_to_the_edit_behind_a_line(shop, visit, width):
    page = visit("project/shop", shop, width=width)

    page.locator(".ranked").get_by_role("link", name="tax.py").click()
    expect(page.locator(".tally")).to_have_text("1 session changed it.")
    page.get_by_text("Why is this line here?").click()
    expect(page.locator(".listing")).not_to_contain_text("MIIEow")
    page.get_by_text("return round").click()
    expect(page.locator(".line-edits")).to_contain_text("Rounding twice loses a cent.")
    page.get_by_role("link", name="Wrote line 7").click()

    expect_on_show(page.locator(".target summary"))


def test_a_hash_in_the_search_box_leads_to_its_sessions(shop, repo, visit):
    page = visit(server=shop)

    page.get_by_role("searchbox").press_sequentially(f"{repo.head[:9]}\n")

    expect(page.locator(".commit")).to_contain_text("Add tax")
    expect(page.locator(".commit .title")).to_have_text("charge tax at the checkout")


def test_the_json_is_that_of_the_command(shop, repo, journal):
    for address, arguments in {
        f"commit/{repo.head}?": ["--commit", repo.head],
        "file?path=tax.py&reads=1&": ["tax.py"],
        "file?path=tax.py:7&": ["tax.py:7"],
        "file?path=tax.py&lines=6-7&": ["tax.py:6-7"],
    }.items():
        answer = shop.get(f"/-/journal/{address}format=json").json()
        assert answer and answer == journal.json("blame", *arguments)


def test_a_file_that_no_session_touched_is_not_read(shop, repo):
    for query in ("", "&lines=1", ":1"):
        page = shop.get(f"/-/journal/file?path={repo / 'private.txt'}{query}").text
        assert "private.txt" in page and "no session saw this" not in page


def test_a_line_past_the_end_is_named_beside_its_field(shop):
    assert "The file ends at line 7." in shop.get("/-/journal/file?path=tax.py&lines=8").text


def test_a_filter_that_hides_a_commits_session_says_so(transcript, journal, serve):
    transcript.chat().bash("git commit -m 'Add tax'", "[main 5da218a] Add tax")
    web = serve(journal.ingest(transcript))

    assert f"{transcript.id}?q=5da218a#hit" in web.get("/-/journal/commit/5da218a").text
    assert "5da218a: Add tax" in web.get("/-/journal/commit/5da218a").text
    assert "The filters leave out 1" in web.get("/-/journal/commit/5da218a?starred=1").text
