"""A real `journal serve`, in a process of its own."""

import re
from contextlib import contextmanager
from pathlib import Path

import httpx


@contextmanager
def serving(journal, *options, command="serve"):
    """The client's `token` is the token, and its `stop()` returns all that the server printed."""
    with journal.start(command, "--port", 0, "--no-open", *options) as process:
        said = ""
        try:
            while not (address := re.search(r"Serving the journal at (\S+)/", said)):
                said += (more := process.stderr.readline())
                assert more, said
            kept = Path(f"{journal.db}.token")
            token = kept.read_text().strip() if kept.exists() else "none"

            def stop():
                process.terminate()
                return said + process.stderr.read() + process.stdout.read()

            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=address[1], headers=headers, trust_env=False) as client:
                client.token, client.stop, client.timeout = token, stop, 60
                yield client
        finally:
            process.terminate()
