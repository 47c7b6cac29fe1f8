"""scripts/install.py, with the real pip, a made-up project and package indexes on loopback."""

import http.server
import io
import itertools
import os
import platform
import re
import sys
import threading
import tomllib
import venv
import zipfile
from pathlib import Path

import pip
import pytest

from scripts import install

ROOT = Path(__file__).parents[1]
VERSION = "99.0.0"  # of a made-up torch, which no real index has
BUILDS = {"cpu": f"{VERSION}+cpu", "own": VERSION}  # by index


def wheel(name, version):
    """Return the name and the bytes of an empty package."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        folder = f"{name}-{version}.dist-info"
        archive.writestr(f"{folder}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        archive.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{folder}/RECORD", f"{folder}/METADATA,,\n{folder}/WHEEL,,\n{folder}/RECORD,,\n")
    return f"{name}-{version}-py3-none-any.whl", content.getvalue()


class Indexes(http.server.BaseHTTPRequestHandler):
    """Serves /cpu/ and /own/, each with its build of torch."""

    def do_GET(self):
        index = self.path.split("/")[1]
        self.server.contacted.add(index)
        if index not in BUILDS:
            self.send_error(404)
            return
        name, content = wheel("torch", BUILDS[index])
        body = content if self.path.endswith(".whl") else f'<!DOCTYPE html><a href="{name}">{name}</a>'.encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def server(monkeypatch):
    """It stands in for PyTorch's index too."""
    with http.server.HTTPServer(("127.0.0.1", 0), Indexes) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        running.address = f"http://127.0.0.1:{running.server_port}"
        running.contacted = set()
        monkeypatch.setattr(install, "CPU_INDEX", f"{running.address}/cpu")
        yield running
        running.shutdown()


@pytest.fixture
def python(server, tmp_path, monkeypatch):
    """The Python of an empty environment on Linux, whose pip has no settings."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "TORCH_INDEX"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(platform, "system", lambda: "Linux")

    venv.create(tmp_path / "env", symlinks=True)
    [site] = tmp_path.glob("env/lib/python*/site-packages")
    (site / "pip").symlink_to(Path(pip.__file__).parent)  # which is quicker than installing it
    (tmp_path / "env/bin/pip").touch()

    (tmp_path / "constraints.txt").write_text(f"torch=={VERSION}\n")
    monkeypatch.setattr(install, "ROOT", tmp_path)
    return tmp_path / "env/bin/python"


@pytest.fixture
def last_steps(monkeypatch):
    """Collects the commands that would install the project itself, which needs a real index."""
    commands = []
    monkeypatch.setattr(install, "run", lambda command, failure: commands.append(list(map(str, command))))
    return commands


@pytest.mark.slow
def test_the_processor_build_is_installed_and_stays_until_a_gpu_is_asked_for(python, server, last_steps):
    environment = python.parents[1]
    install.install(environment, ["dev"])
    assert install.installed_torch(python) == BUILDS["cpu"]
    assert last_steps[0][-1].endswith("[dev]")
    assert "--quiet" not in last_steps[0]
    assert "--index-url" not in last_steps[0]

    server.contacted.clear()
    install.install(environment, [])
    install.install(environment, [], gpu=True)
    assert not server.contacted

    without_the_project = [word for word in last_steps[-1] if word not in ("--editable", str(install.ROOT))]
    install.output_of(without_the_project, PIP_INDEX_URL=f"{server.address}/own")
    assert install.installed_torch(python) == BUILDS["own"]

    install.install(environment, [])
    assert server.contacted == {"own"}


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_NO_INDEX"])
def test_a_user_with_their_own_sources_contacts_no_other(variable, python, server, last_steps, monkeypatch, capsys):
    monkeypatch.setenv(variable, "1" if variable == "PIP_NO_INDEX" else f"{server.address}/own")
    monkeypatch.setenv("PIP_QUIET", "1")
    install.install(python.parents[1], [])
    assert not server.contacted
    assert len(last_steps) == 1
    assert "3 GB of CUDA" in capsys.readouterr().err


@pytest.mark.slow
def test_an_index_in_pips_configuration_counts_too(python, server, monkeypatch):
    monkeypatch.delenv("PIP_CONFIG_FILE")
    (python.parents[1] / "pip.conf").write_text(f"[install]\nindex_url = {server.address}/own\n")
    assert install.torch_index(python) == ""


def test_ci_contacts_no_other_index(python, server, last_steps, monkeypatch):
    before_make = (ROOT / ".ci/run").read_text().partition("\nmake ")[0]
    [chosen] = re.findall(r"^export TORCH_INDEX=(\S+)", before_make, re.MULTILINE)
    monkeypatch.setenv("TORCH_INDEX", chosen)
    install.install(python.parents[1], [])
    assert not server.contacted


@pytest.mark.slow
def test_a_named_index_is_tried_and_its_failure_is_announced(python, server, last_steps, monkeypatch, capsys):
    monkeypatch.setenv("TORCH_INDEX", f"{server.address}/gone")
    install.install(python.parents[1], [])
    assert server.contacted == {"gone"}
    assert len(last_steps) == 1
    assert "could not be installed" in capsys.readouterr().err


def test_a_mac_needs_no_other_index(python, server, last_steps, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    install.install(python.parents[1], [])
    assert not server.contacted


@pytest.mark.parametrize("version", [(3, 10, 4), (3, 15, 0)])
def test_an_unsupported_python_is_refused_before_anything_is_made(version, server, last_steps, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(install.InstallError) as refusal:
        patch.setattr(sys, "version_info", version)
        install.install(tmp_path / "env", [])
    assert f"needs Python 3.11 to 3.14, but {sys.executable} is Python 3.{version[1]}." in str(refusal.value)
    assert not last_steps


@pytest.mark.parametrize(
    ("system", "machine", "version", "cause"),
    [
        ("Darwin", "arm64", "13.6", "needs macOS 14"),
        ("Darwin", "x86_64", "15.1", "a Python for x86_64"),
        ("Linux", "x86_64", "2.17", "needs glibc 2.28"),
    ],
)
def test_a_system_that_pytorch_is_not_built_for_is_named(system, machine, version, cause, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (version, (), machine))
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", version))
    with pytest.raises(install.InstallError, match=cause):
        install.require_supported_system()


def test_the_lowest_versions_are_those_of_every_requirement():
    text = (ROOT / "pyproject.toml").read_text()
    project = tomllib.loads(text)["project"]
    requirements = itertools.chain(project["dependencies"], *project["optional-dependencies"].values())
    pins = {re.sub(r"\[.*\]", "", requirement).replace(">=", "==") for requirement in requirements}
    assert set(install.lowest_versions(text).split()) == pins
    assert project["requires-python"] == f">={install.dotted(install.OLDEST_PYTHON)}"
