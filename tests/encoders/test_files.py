"""An encoder's files, from a stand-in for Hugging Face on loopback."""

import hashlib
import http.server
import json
import socket
import threading
from dataclasses import replace

import pytest

from tdgbench import DataUnavailable, Encoder
from tdgbench.encoders import files

constants = pytest.importorskip("huggingface_hub.constants")

COMMIT = "a" * 40
ENCODER = Encoder("maker/model", COMMIT)
FILES = {"config.json": b"{}", "model.safetensors": b"weights", "modules.json": b"[]", "README.md": b"a card"}
WANTED = {"config.json", "model.safetensors", "modules.json"}


class Hub(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.server.status != 200:
            body = b"{}"
        elif "/tree/" in self.path:
            listing = [{"type": "file", "path": name, "size": len(FILES[name]), "oid": name} for name in FILES]
            body = json.dumps(listing).encode()
        else:
            body = FILES[self.path.rpartition("/")[2]]
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET


@pytest.fixture
def loopback_only(monkeypatch):
    """Should the library take an address from somewhere new, the test fails and nothing is sent."""
    resolve = socket.getaddrinfo

    def checked(host, *arguments, **options):
        assert host == "127.0.0.1"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", checked)


@pytest.fixture
def hub(loopback_only, tmp_path, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        running.requests = []
        running.status = 200
        address = f"http://127.0.0.1:{running.server_port}"
        files_address = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files_address)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("TDGBENCH_OFFLINE", "0")
        files._snapshot.cache_clear()
        yield running
        running.shutdown()


def cached(folder, names):
    """Leave files in the cache as transformers does, with no list of the others."""
    snapshot = folder / "models--maker--model" / "snapshots" / COMMIT
    snapshot.mkdir(parents=True)
    for name in names:
        (snapshot / name).write_bytes(FILES[name])
    return snapshot


@pytest.mark.parametrize("names", [["config.json"], ["config.json", "model.safetensors"]])
def test_a_partly_filled_cache_is_completed_and_then_needs_no_network(names, hub, tmp_path):
    cached(tmp_path, names)
    assert {path.name for path in files.find(ENCODER).folder.iterdir()} == WANTED

    hub.requests.clear()
    files._snapshot.cache_clear()
    files.find(ENCODER)
    assert not hub.requests


def test_offline_a_cache_that_may_be_partial_is_refused(hub, tmp_path, monkeypatch):
    snapshot = cached(tmp_path, ["config.json", "model.safetensors"])
    monkeypatch.setenv("TDGBENCH_OFFLINE", "1")
    with pytest.raises(DataUnavailable, match=f"only some of the files.*forbids downloads.*the folder {snapshot}"):
        files.find(ENCODER)
    assert not hub.requests


def test_so_it_is_while_the_hub_refuses_and_no_longer(hub, tmp_path):
    cached(tmp_path, ["config.json", "model.safetensors"])
    hub.status = 403
    with pytest.raises(DataUnavailable, match=r"only some of the files.*did not answer"):
        files.find(ENCODER)
    hub.status = 200
    assert (files.find(ENCODER).folder / "modules.json").exists()


def test_a_saved_models_checksum_shows_that_its_files_are_all_there(hub, tmp_path):
    snapshot = cached(tmp_path, WANTED)
    checksum = files.find(Encoder(str(snapshot))).encoder.checksum
    assert files.find(replace(ENCODER, checksum=checksum)).folder == snapshot
    assert not hub.requests
