import errno
import shutil
import signal
import threading

import pytest
from watchdog.observers import Observer

from journal import config
from journal.ingest import watcher
from journal.store import lock
from tests.builder import Transcript
from tests.driver import posix_only, wait_until

# Well short of the rescan, so that only an event can explain a result.
PATIENCE = watcher.RESCAN_SECONDS / 2


def appears(journal, word):
    return wait_until(lambda: journal.run("search", f'"{word}"').status == 0, PATIENCE)


@posix_only
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_it_follows_a_source_that_comes_and_goes(new, journal, home, how):
    shutil.rmtree(home / ".claude")
    with journal.start("watch") as process:
        try:
            wait_until(journal.db.exists)
            transcript = new().prompt("alpha").save()
            assert appears(journal, "alpha")
            transcript.prompt("bravo").save()
            assert appears(journal, "bravo")
            shutil.rmtree(home / ".claude")
            new().prompt("charlie").save()
            assert appears(journal, "charlie")
            with lock.held(journal.db):
                pass
        finally:
            process.send_signal(how)
        _, errors = process.communicate(timeout=60)

    assert process.returncode == 0 and "Traceback" not in errors


@pytest.fixture
def watching(journal):
    """In a thread. Gives the reports and the troubles, as they come."""
    reports, troubles, stop = [], [], threading.Event()
    running = watcher.Watcher(config.load(journal.db), [], reports.append, troubles.append)
    thread = threading.Thread(target=running.run, args=[stop])

    def start():
        thread.start()
        wait_until(lambda: reports)
        return reports, troubles

    yield start
    stop.set()
    thread.join()


def test_its_own_reading_does_not_wake_it(transcript, watching):
    transcript.chat().save()
    reports, _ = watching()

    threading.Event().wait(watcher.CHECK_SECONDS * 3)

    assert len(reports) == 1


def test_it_sees_into_a_linked_folder(new, journal, watching, projects, tmp_path):
    (tmp_path / "far").mkdir()
    (projects / "-x-app").symlink_to(tmp_path / "far")
    reports, _ = watching()

    new().prompt("alpha").save()

    assert wait_until(lambda: reports[-1].sessions_updated, PATIENCE)


def test_a_change_to_the_config_holds_at_once(new, journal, watching, configure):
    reports, _ = watching()

    configure('exclude = ["/x/app"]')
    new().prompt("alpha").save()

    wait_until(lambda: reports[-1].files_excluded, PATIENCE)
    assert journal.prompts() == []


def test_at_the_inotify_limit_it_polls(transcript, journal, watching, monkeypatch):
    def refuse(self):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(Observer, "start", refuse)
    reports, troubles = watching()

    transcript.prompt("alpha").save()

    wait_until(lambda: reports[-1].sessions_updated, PATIENCE)
    assert journal.prompts() == ["alpha"]
    assert len(troubles) == 1 and "Polling" in troubles[0]


def test_it_follows_a_source_that_is_added_while_it_runs(journal, home, watching):
    watching()
    transcript = Transcript(home / ".claude-work/projects", "work").prompt("alpha").save()

    journal.ok("sources", "add", transcript.projects)

    assert appears(journal, "alpha")
    transcript.prompt("bravo").save()
    assert appears(journal, "bravo")
