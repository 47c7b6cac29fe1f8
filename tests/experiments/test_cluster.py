import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tdgbench
from tdgbench import TdgError
from tdgbench.experiments import cluster
from tests.toys import line_dataset, wait_for

pytestmark = pytest.mark.slow

pytest.importorskip("distributed")


@pytest.fixture
def scheduler(tmp_path, request, monkeypatch):
    """A real scheduler and two workers on loopback, or one that is started again when it dies."""
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "1")
    started, card = [], tmp_path / "scheduler.json"

    def start(*arguments):
        words = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        words += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", card]
        started.append(subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.DEVNULL, start_new_session=True))

    try:
        start("scheduler", "--port", "0")
        for _ in range(workers := getattr(request, "param", 2)):
            start("worker", "--nthreads", "1", "--no-nanny" if workers > 1 else "--nanny")
        from distributed import Client

        with Client(scheduler_file=card, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
            yield client.scheduler.address
    finally:
        for process in started:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def test_a_cluster_gives_the_local_scores_even_when_a_worker_is_killed(tmp_path, scheduler):
    plugin = Path(shutil.copy(Path(__file__).with_name("plugin.py"), tmp_path / "mine.py"))
    options = {"methods": "shifted,ctot-sde", "datasets": line_dataset(), "seeds": 3, "plugins": plugin}
    token = {"steps": 5, "pretrain_steps": 5}
    local = tdgbench.run(**options, settings=token, out=tmp_path / "local", jobs=1).records

    settings = token | {"fault": "hang once", "log": str(tmp_path)}
    with ThreadPoolExecutor() as thread:
        running = thread.submit(tdgbench.run, **options, settings=settings, out=tmp_path / "far", scheduler=scheduler)
        [hung] = wait_for(lambda: list(tmp_path.glob("1-*")))
        plugin.unlink()  # the worker that takes over has only what the job carries
        os.kill(int(hung.name.split("-")[1]), signal.SIGKILL)
        remote = running.result(300).records
    assert all(record.ok for record in remote)
    assert [record.value for record in remote] == [record.value for record in local]

    options = {"seeds": 1, "plugins": Path(__file__).with_name("backbone.py"), "settings": {"steps": 5}}
    assert not tdgbench.run("offline", "squares", **options, out=tmp_path / "own", scheduler=scheduler).failed


@pytest.mark.parametrize("scheduler", [1], indirect=True)
def test_a_job_that_kills_its_worker_fails_alone(tmp_path, scheduler):
    options = {"seeds": [1, 0, 2], "plugins": Path(__file__).with_name("plugin.py"), "settings": {"fault": "kill"}}
    records = tdgbench.run("shifted", line_dataset(), **options, out=tmp_path / "out", scheduler=scheduler).records
    assert [record.status for record in records] == ["failed", "ok", "ok"]


def test_an_unreachable_scheduler_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(TdgError, match=f"cannot reach the Dask scheduler at {address}"):
            tdgbench.run("constant", "moons", out=tmp_path, scheduler=address)
