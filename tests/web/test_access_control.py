import csv
import io
import os
import socket

import httpx
import pytest

ROUTES = """/ /-/journal/search?q=a /-/journal/session/rich /-/journal/static/journal.css /journal
    /journal.json /journal/messages.csv /journal.db /-/versions.json /-/static/app.css /nothing"""


@pytest.fixture
def stranger(web):
    with httpx.Client(base_url=web.base_url, trust_env=False) as client:
        yield client


@pytest.mark.parametrize("route", ROUTES.split())
def test_every_route_needs_the_token(stranger, route):
    assert stranger.get(route).status_code == 401
    assert stranger.get(route, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert stranger.get(route, params={"token": "wröng"}).status_code == 401


def test_the_token_is_traded_for_a_cookie(web, stranger):
    traded = stranger.get("/-/journal/search", params={"token": web.token, "q": "a"})

    assert traded.headers["location"] == "/-/journal/search?q=a"
    assert "HttpOnly" in traded.headers["set-cookie"] and web.token not in str(traded.headers)
    assert stranger.get("/journal/sessions").status_code == 200


def test_another_host_name_is_refused(web):
    assert web.get("/", headers={"Host": "rebound.example"}).status_code == 400
    assert web.get("/", headers={"Host": "localhost:1"}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_a_cross_site_write_is_refused(web, sample, headers):
    marked = web.post("/-/journal/session/rich/marks", data={"action": "star"}, headers=headers)

    assert marked.status_code == 403 and sample.listed("--starred") == []


def test_every_page_has_a_policy_and_ours_allow_no_inline_script(web):
    assert "default-src 'self'" in web.get("/journal").headers["content-security-policy"]
    assert "script-src 'self';" in web.get("/").headers["content-security-policy"]


def test_sql_is_read_only(web, sample):
    for sql in ("DELETE FROM messages", "WITH a AS (SELECT 1) DELETE FROM messages"):
        asked = web.get("/journal.json", params={"sql": sql}, follow_redirects=True)
        assert asked.status_code == 400
    assert sample.messages()


def test_only_raster_images_are_served(web, sample):
    images = sample.rows("SELECT session_id, sha256 FROM images ORDER BY 1")

    served = [web.get("/-/journal/session/{}/image/{}".format(*one)) for one in images]

    assert [one.status_code for one in served] == [404, 200]
    assert served[1].headers["content-type"] == "image/png"


@pytest.mark.parametrize(
    "route",
    [
        "/journal/messages.csv?session_id=rich",
        "/journal/messages.csv?_stream=on&_dl=1",
        "/journal.csv?sql=select+text,-5+from+messages",
    ],
)
def test_a_formula_stays_text_in_a_csv(web, route):
    rows = csv.reader(io.StringIO(web.get(route, follow_redirects=True).text))
    cells = {cell for row in rows for cell in row}

    assert "'=SUM(A1)" in cells and "=SUM(A1)" not in cells and "'-5" not in cells


def test_the_token_is_private_lasting_and_never_logged(journal, serve):
    first = serve(journal.ingest())
    first.get("/nothing")
    first.get("/", params={"token": first.token})

    assert first.token not in first.stop()
    assert serve(journal).token == first.token
    assert os.name == "nt" or os.stat(f"{journal.db}.token").st_mode & 0o777 == 0o600


def test_the_environment_overrides_the_token(journal, serve, monkeypatch):
    monkeypatch.setenv("JOURNAL_TOKEN", "chosen")
    web = serve(journal.ingest())

    assert web.get("/").status_code == 401
    assert web.get("/", headers={"Authorization": "Bearer chosen"}).status_code == 200


def test_no_auth_is_for_loopback_only(journal, serve):
    assert "loopback only" in journal.ingest().refuses("serve", "--no-auth", "--host", "0.0.0.0")
    web = serve(journal, "--no-auth")

    assert web.get("/").status_code == 200
    assert web.get("/", headers={"Host": "rebound.example"}).status_code == 400


def test_a_busy_port_is_named(journal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]

        assert f"Port {port} is already in use" in journal.refuses("serve", "--port", port)
