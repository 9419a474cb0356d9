"""Writing sessions as the toy agents in `toys/` would."""

import json
import sqlite3
from contextlib import closing

LOGIN_TOKEN = "the-login-token"
TOKENS_PER_TURN = 70
_FILLER = " That is all there is to say about it." * 4


class ToyData:
    def __init__(self):
        self.sessions = {}

    def turn(self, id, asked, edit=None, folder="/x/zoo", parent=None):
        session = self.sessions.setdefault(
            id, {"id": id, "parent": parent, "folder": folder, "turns": []}
        )
        number = max((turn["number"] for turn in session["turns"]), default=0) + 1
        session["turns"].append(
            {
                "number": number,
                "at": f"2026-03-02T{10 + number // 60}:{number % 60:02d}:00Z",
                "asked": asked,
                "answered": f"Done.{_FILLER}",
                "edit": edit,
            }
        )
        return self.save()

    def chat(self, id, asked, **options):
        edit = {"file": "pen.py", "was": "gate = 1", "now": "gate = 2"}
        return self.turn(id, asked, **options).turn(id, "now shut the gate", edit)

    def delete(self, id):
        del self.sessions[id]
        return self.save()


class NotepadData(ToyData):
    agent, speaker = "notepad", "Quill"

    def __init__(self, home):
        super().__init__()
        self.path = home / ".notepad"
        self.path.mkdir()
        (self.path / "auth.json").write_text(LOGIN_TOKEN)

    def save(self):
        for path in self.path.glob("*.pad"):
            if path.stem not in self.sessions:
                path.unlink()
        for id, session in self.sessions.items():
            path, text = self.path / f"{id}.pad", json.dumps({**session, "folder": None}, indent=1)
            path.with_suffix(".folder").write_text(session["folder"])
            if not path.exists() or path.read_text() != text:
                path.write_text(text)
        return self


class LedgerData(ToyData):
    agent, speaker = "ledger", "Clerk"

    def __init__(self, home):
        super().__init__()
        self.path = home / "threads.ledger"

    def save(self):
        self.path.unlink(missing_ok=True)
        with closing(sqlite3.connect(self.path)) as db, db:
            db.execute(f"CREATE TABLE account AS SELECT '{LOGIN_TOKEN}' AS token")
            db.execute("CREATE TABLE threads (id, parent, folder)")
            db.execute("CREATE TABLE turns (thread, number, at, asked, answered, edit, tokens)")
            for id, session in self.sessions.items():
                db.execute("INSERT INTO threads VALUES (:id, :parent, :folder)", session)
                for turn in session["turns"]:
                    row = {**turn, "edit": json.dumps(turn["edit"])}
                    row["tokens"] = turn["number"] * TOKENS_PER_TURN
                    db.execute(
                        "INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?)", [id, *row.values()]
                    )
        return self
