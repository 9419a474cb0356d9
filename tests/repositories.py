"""Real git repositories, built for a test."""

import os
import subprocess


class Repo:
    def __init__(self, path, origin=None):
        self.path = path
        if not (path / ".git").exists():
            path.mkdir(parents=True, exist_ok=True)
            self.git("init", "--initial-branch=main")
        if origin:
            self.git("config", "remote.origin.url", origin)

    def __truediv__(self, name):
        return self.path / name

    def git(self, *arguments, at="2026-03-02T12:00:00Z", authored=None):
        """`at` is the clock, for whatever the command commits."""
        settings = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": ":"}
        for role, date in (("AUTHOR", authored or at), ("COMMITTER", at)):
            settings |= {
                f"GIT_{role}_NAME": "Test",
                f"GIT_{role}_EMAIL": "test@example.com",
                f"GIT_{role}_DATE": date,
            }
        done = subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.path,
            env=os.environ | settings,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def put(self, name, text):
        """Writes a file by hand."""
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return self

    def commit(self, message, *options, **dates):
        """Commits everything by hand, and returns the hash."""
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message, *options, **dates)
        return self.head

    def clone(self, path, origin=None):
        self.git("clone", self.path, path)
        return Repo(path, origin)

    def worktree(self, path, branch):
        self.git("worktree", "add", "-b", branch, path)
        return Repo(path)

    # These change the repository as a session would, and add the call to its transcript.

    def write(self, transcript, name, text):
        self.put(name, text)
        return transcript.tool("Write", {"file_path": str(self / name), "content": text})

    def edit(self, transcript, name, old, new):
        text = (self / name).read_text(encoding="utf-8")
        assert old in text
        self.put(name, text.replace(old, new))
        return transcript.edit(self / name, old, new)

    def commit_in(self, transcript, subject):
        self.git("add", "--all")
        report = self.git("commit", "--message", subject, at=transcript.now.isoformat())
        transcript.bash(f'git add -A && git commit -m "{subject}"', report)
        return self.head
