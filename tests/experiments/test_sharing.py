"""Commands and threads that share a folder or a process take turns."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tdgbench
from tdgbench.store.locks import locked
from tests.tables.samples import rising
from tests.toys import line_dataset, wait_for


@pytest.mark.parametrize("held", ["", "rolling"])
def test_a_report_waits_for_a_run_even_if_the_cache_was_deleted(tmp_path, quick, capsys, held):
    for protocol in ("paper", "rolling"):
        tdgbench.run("constant", line_dataset(), seeds=1, out=tmp_path, protocol=protocol)
    with ThreadPoolExecutor() as thread:
        with locked(tmp_path / held):
            shutil.rmtree(tmp_path / ".cache", ignore_errors=True)
            second = thread.submit(tdgbench.report, tmp_path)
            wait_for(lambda: "waiting for it to end" in capsys.readouterr().err)
            assert not second.done()
        assert "Constant" in str(second.result(60))


class Drawing(tdgbench.Method):
    name = "drawing"

    def fit(self, sources, task):
        self.level = sum(time.sleep(0.002) or np.random.rand() for _ in range(20))

    def predict(self, x, time):
        return np.full(len(x), self.level)


@pytest.mark.slow
def test_fits_in_two_threads_give_what_they_give_one_after_the_other():
    def prediction(seed):
        model = tdgbench.fit(rising(), time="year", target="sales", method=Drawing, seed=seed)
        return tdgbench.predict(model, rising()[:1]).prediction[0]

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(prediction, range(4))) == list(map(prediction, range(4)))
