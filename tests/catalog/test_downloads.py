import gzip
import hashlib
import http.server
import io
import socket
import threading
import time
import zipfile

import pytest

from tdgbench import DataFile, DataUnavailable, TdgError
from tdgbench.catalog import downloads
from tdgbench.catalog.downloads import locate

CONTENT = b"ab"
COMPRESSED = b"\x1f\x9d\x90\x61\xc4\x00"  # the same through Unix compress


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


PAGES = {
    "/plain": CONTENT,
    "/wrong": b"something else",
    "/zip": zipped("in/file", CONTENT),
    "/lzw": zipped("file.Z", COMPRESSED),
    "/cut": zipped("in/file", CONTENT)[:40],
    "/gz": gzip.compress(CONTENT),
}
HEADERS = {"/gz": {"Content-Encoding": "gzip"}}
TROUBLES = {
    "busy": (503, 0, b""),
    "limited": (429, 0, b""),
    "cut": (200, 99, b"a"),
    "dropped": (None, 0, b""),
    "page": (200, 0, b"<!DOCTYPE html>Back soon"),
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Makes `DataFile`s served on loopback; `server.requests` lists the paths asked for."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            trouble, _, times = self.path[1:].partition("-")  # /busy-2 fails twice, and then sends the file
            status, length, body = (200, 0, PAGES[self.path]) if self.path in PAGES else (404, 0, b"")
            if times:
                status, length, body = TROUBLES[trouble] if len(requests) <= int(times) else (200, 0, CONTENT)
            if status is None:
                return
            self.send_response(status)
            self.send_header("Content-Length", str(length or len(body)))
            for header in HEADERS.get(self.path, {}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setattr(downloads, "BACKOFF_SECONDS", 0)
    monkeypatch.delenv("TDGBENCH_OFFLINE")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("TDGBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TDGBENCH_DATA", str(tmp_path))
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()

        def file(*pages, member="", port=running.server_port, content=CONTENT):
            urls = tuple(f"http://127.0.0.1:{port}/{page}" for page in pages)
            return DataFile("file", hashlib.sha256(content).hexdigest(), urls, member)

        file.requests = requests
        yield file
        running.shutdown()


@pytest.mark.parametrize(
    ("page", "member"), [("plain", ""), ("zip", "in/file"), ("lzw", "file.Z"), ("plain", "in/file")]
)
def test_a_file_is_downloaded_and_unpacked_once(server, page, member):
    assert [locate(server(page, member=member)).read_bytes() for _ in range(2)] == [CONTENT, CONTENT]
    assert server.requests == [f"/{page}"]


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_passing_failure_is_tried_again(server, trouble):
    assert locate(server(f"{trouble}-2")).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("page", "cause", "attempts"),
    [("busy-9", "HTTP 503", 3), ("cut-9", "was cut off", 3), ("page-9", "a web page", 3), ("gone", "HTTP 404", 1)],
)
def test_a_lasting_failure_is_named_and_means_missing_data(server, page, cause, attempts):
    with pytest.raises(DataUnavailable, match=cause):
        locate(server(page))
    assert len(server.requests) == attempts


def test_a_later_mirror_makes_up_for_a_dead_or_wrong_one(server):
    assert locate(server("gone", "wrong", "plain")).read_bytes() == CONTENT


@pytest.mark.parametrize(("page", "member"), [("wrong", ""), ("cut", "in/file")])
def test_a_damaged_download_is_named_and_not_kept(server, tmp_path, page, member):
    with pytest.raises(TdgError, match=f"/{page} is damaged"):
        locate(server(page, member=member))
    assert not list(tmp_path.rglob("file"))


def test_a_damaged_cached_file_is_named_and_replaced(server, capsys):
    locate(server("plain")).write_bytes(b"a")
    assert locate(server("plain")).read_bytes() == CONTENT
    assert "file is damaged" in capsys.readouterr().err


def test_the_users_folder_comes_first_and_a_damaged_file_in_it_is_named(server, tmp_path):
    (tmp_path / "file").write_bytes(CONTENT)
    assert locate(server("plain")) == tmp_path / "file"
    (tmp_path / "file").write_bytes(b"edited")
    with pytest.raises(TdgError, match="file is damaged"):
        locate(server("plain"))
    assert not server.requests


def test_offline_nothing_is_requested(server, monkeypatch):
    monkeypatch.setenv("TDGBENCH_OFFLINE", "1")
    with pytest.raises(DataUnavailable, match="TDGBENCH_OFFLINE"):
        locate(server("plain"))
    assert not server.requests


def test_a_refused_connection_means_missing_data(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(DataUnavailable, match="ConnectionError"):
            locate(server("plain", port=closed.getsockname()[1]))


@pytest.mark.parametrize(
    ("asked", "wait"), [("6", 6), ("3600", 10), ("Fri, 31 Dec 2100 23:59:59 GMT", 10), ("soon", 0)]
)
def test_a_server_that_asks_for_patience_gets_a_short_announced_wait(server, monkeypatch, capsys, asked, wait):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    monkeypatch.setitem(HEADERS, "/limited-9", {"Retry-After": asked})
    assert locate(server("limited-9", "plain")).read_bytes() == CONTENT
    assert waits == [wait, wait]
    assert f"answered HTTP 429 Too Many Requests; trying again in {wait} s" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize("content", [CONTENT, PAGES["/gz"]], ids=["for the way", "the file's own"])
def test_compression_that_a_server_declares_may_be_the_files_own(server, content):
    assert locate(server("gz", content=content)).read_bytes() == content
