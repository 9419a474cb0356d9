import shutil

import pytest

from tests.builder import folder_of


def repository(path):
    (path / ".git").mkdir(parents=True)
    return path


def worktree(main, path):
    """The files by which git links the two."""
    (main / ".git/worktrees/w").mkdir(parents=True)
    (main / ".git/worktrees/w/commondir").write_text("../..\n")
    path.mkdir(parents=True)
    (path / ".git").write_text(f"gitdir: {main}/.git/worktrees/w\n")
    return path


def test_the_records_win_over_the_folder(new, journal):
    session = journal.ingest(new(cwd="/x/billing", folder="-x-launcher").chat()).only_session()

    assert (session.project, session.launch_dir) == ("/x/billing", "-x-launcher")
    assert session.launched_elsewhere


def test_the_root_with_most_records_wins(new, journal):
    transcript = new(cwd="/x/launcher").prompt("go").using(cwd="/x/billing")
    for _ in range(10):
        transcript.bash("ls")

    session = journal.ingest(transcript).only_session()

    assert (session.project, session.launch_path) == ("/x/billing", "/x/launcher")


def test_a_tie_goes_to_the_first(new, journal):
    transcript = new(cwd="/x/b").prompt("one").using(cwd="/x/a").prompt("two")

    assert journal.ingest(transcript).only_session().project == "/x/b"


def test_a_relocated_record_has_the_last_word(transcript, journal):
    transcript.chat().note("relocated", relocatedCwd="/x/moved")

    assert journal.ingest(transcript).only_session().project == "/x/moved"


def test_a_subdirectory_belongs_to_its_repository(new, journal, tmp_path):
    repo = repository(tmp_path / "repo")
    starts_in = new(cwd=repo / "src/handlers").chat()
    moves_into = new(cwd="/x/repo").prompt("go").using(cwd="/x/repo/src/handlers").chat()

    journal.ingest(starts_in, moves_into)

    assert journal.session(starts_in).project == str(repo)
    assert not journal.session(starts_in).launched_elsewhere
    assert journal.session(moves_into).project == "/x/repo"


def test_a_worktree_stays_with_its_repository_once_both_are_gone(new, journal, tmp_path):
    repo = repository(tmp_path / "disk/repo")
    transcript = new(cwd=worktree(repo, tmp_path / "disk/far/away")).chat()
    assert journal.ingest(transcript).only_session().project == str(repo)

    shutil.rmtree(tmp_path / "disk")
    journal.ingest(transcript.chat()).ok("ingest", "--rebuild")

    assert journal.only_session().project == str(repo)


@pytest.mark.parametrize(
    ("cwd", "project"),
    [
        ("/x/repo/.claude/worktrees/a/src", "/x/repo"),
        ("/x/repo/.worktrees/a", "/x/repo"),
        ("/x/repo/.conductor/a", "/x/repo"),
        ("/x/repo-worktrees/a", "/x/repo"),
        ("/home/u/.claude-worktrees/repo/a", "/home/u/.claude-worktrees/repo"),
        ("/home/u/.worktrees/a", "/home/u/.worktrees/a"),
        ("c:\\Users\\u\\repo\\.claude\\worktrees\\a", "C:\\Users\\u\\repo"),
    ],
)
def test_a_deleted_worktree_is_folded_by_its_shape(new, journal, cwd, project):
    assert journal.ingest(new(cwd=cwd).chat()).only_session().project == project


@pytest.mark.parametrize("general", ["/", "/tmp", "/home/u", "/Users/u", "/private/tmp"])
def test_a_general_folder_swallows_nothing(new, journal, general):
    app = f"{general.rstrip('/')}/no-such-app"
    transcript = new(cwd=general).prompt("go").using(cwd=app).chat()

    assert journal.ingest(transcript).only_session().project == app


def test_a_home_folder_with_dotfiles_in_git_swallows_nothing(new, journal, home):
    (repository(home) / "notes").mkdir()

    assert journal.ingest(new(cwd=home / "notes").chat()).only_session().project_name == "notes"


def test_a_folder_does_not_join_another_sessions_root(new, journal):
    journal.ingest(new(cwd="/x/code").chat(), new(cwd="/x/code/app").chat())

    assert journal.column("SELECT name FROM projects ORDER BY 1") == ["app", "code"]


def test_projects_of_one_name_are_told_apart(new, journal):
    for cwd in ("/x/work/api", "/x/oss/api", "/x/shop-api"):
        journal.ingest(new(cwd=cwd).chat())

    assert journal.column("SELECT name FROM projects ORDER BY 1") == [
        "oss/api",
        "shop-api",
        "work/api",
    ]


def test_without_a_cwd_the_folder_name_is_matched_against_the_disk(new, journal, tmp_path):
    (tmp_path / "shop-api").mkdir()
    real = new(folder=folder_of(tmp_path / "shop-api")).using(cwd=None).chat()
    gone = new(folder="-no-such-place").using(cwd=None).chat()

    journal.ingest(real, gone)

    assert journal.session(real).project == str(tmp_path / "shop-api")
    assert journal.session(gone).project == "-no-such-place"


def test_an_alias_refiles_what_is_stored(new, journal, configure):
    journal.ingest(new(cwd="/old/shop/src").chat(), new(cwd="/x/store").chat())

    configure('[aliases]\n"/old/shop" = "/x/store"')
    assert journal.ingest().column("SELECT path FROM projects") == ["/x/store"]

    configure("")
    assert len(journal.ingest().column("SELECT path FROM projects")) == 2


@pytest.mark.parametrize("cwd", ["C:", "c:\\", "C:/", "/c:/", "\\\\?\\C:\\"])
def test_the_top_of_a_drive_is_one_project_and_not_called_c_colon(new, journal, cwd):
    journal.ingest(new(cwd=cwd).chat(), new(cwd="C:\\").chat())

    assert journal.rows("SELECT path, name FROM projects") == [("C:\\", "C:\\")]


def test_a_long_unc_path_is_the_same_as_its_short_form(new, journal):
    journal.ingest(new(cwd=r"\\?\UNC\nas\code\app").chat(), new(cwd=r"\\nas\code\app").chat())

    assert journal.rows("SELECT path, name FROM projects") == [(r"\\nas\code\app", "app")]
