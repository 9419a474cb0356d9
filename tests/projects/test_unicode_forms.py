"""A disk may spell an accented letter as two characters where the records have one."""

import json
from itertools import product

import pytest

from tests.builder import folder_of
from tests.driver import posix_only

FORMS = ("caf\u00e9", "cafe\u0301")
in_any_forms = pytest.mark.parametrize(("one", "another"), list(product(FORMS, FORMS)))


def test_both_forms_are_one_project(new, journal):
    journal.ingest(*(new(cwd=f"/x/{form}").chat() for form in FORMS))

    assert journal.column("SELECT name FROM projects") == [FORMS[0]]
    assert [len(journal.listed("--project", form)) for form in FORMS] == [2, 2]


@in_any_forms
def test_the_repository_is_found_from_here(new, journal, home, monkeypatch, one, another):
    (home / one / ".git").mkdir(parents=True)
    transcript = new(cwd=home / another / "src", folder=folder_of(home / one / "src"))
    journal.ingest(transcript.chat().edit(home / another / "menu.py"))
    monkeypatch.chdir(home / one)

    session = journal.only_session()
    assert (session.project, session.launched_elsewhere) == (str(home / FORMS[0]), 0)
    assert journal.listed("--here") == [transcript.id]
    assert transcript.id[:8] in journal.ok("blame", "menu.py")


@in_any_forms
def test_exclude(new, journal, configure, one, another):
    configure(f'exclude = ["/x/{one}"]')

    assert journal.ingest(new(cwd=f"/x/{another}").chat()).listed() == []


@in_any_forms
def test_aliases(new, journal, configure, one, another):
    configure(f'[aliases]\n"/x/{one}" = "/x/bistro"')

    assert journal.ingest(new(cwd=f"/x/{another}").chat()).only_session().project == "/x/bistro"


@posix_only
@in_any_forms
def test_resume(new, journal, home, stand_in, one, another):
    (home / one).mkdir()
    stand_in("claude", "print(json.dumps(os.getcwd()))")
    journal.ingest(new(cwd=home / another).chat())

    outcome = journal.spawn("resume", "0")

    assert (json.loads(outcome.out), outcome.err) == (str(home / one), "")


def test_a_directory_that_an_earlier_release_missed_is_asked_about_again(new, journal, home):
    journal.ingest(new(cwd=home / FORMS[0] / "src").chat())
    (home / FORMS[1] / ".git").mkdir(parents=True)
    (home / FORMS[1] / "src").mkdir()

    journal.ok("ingest", "--rebuild")

    assert journal.column("SELECT name FROM projects") == [FORMS[0]]
