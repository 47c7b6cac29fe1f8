"""200,000 short texts with no encoder, and an encoder beside its own library."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tdgbench
from tdgbench.datasets._wild import MINILM
from tdgbench.encoders import files, networks, vectors


def headlines(rows, classes=10):
    """Ten words each, from 50,000 with Zipf's frequencies. Each class has some of them more often."""
    rng, letters = np.random.default_rng(0), np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words = np.array(["".join(own) for own in rng.choice(letters, (50_000, 6))], object)
    topic, shares = rng.integers(classes, size=rows), 1 / np.arange(1, len(words) + 1)
    drawn = rng.choice(len(words), (rows, 10), p=shares / shares.sum())
    drawn[:, :2] = (drawn[:, :2] // classes * classes + topic[:, None]) % len(words)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.sort(rng.integers(730, size=rows)), "D")
    return pd.DataFrame({"date": dates, "headline": list(map(" ".join, words[drawn])), "topic": topic})


def measure(path, method):
    start = time.process_time()
    tdgbench.fit(path, time="date", target="topic", every="month", method=method)
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return {"seconds": time.process_time() - start, "GB": peak * 1024 / 1e9}


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize(("method", "seconds"), [("linear", 120), ("blend", 300)])
def test_200_000_texts(benchmark, figures, tmp_path, method, seconds):
    headlines(200_000).to_csv(tmp_path / "t.csv", index=False)
    found = json.loads(
        benchmark.pedantic(subprocess.check_output, [[sys.executable, __file__, tmp_path / "t.csv", method]])
    )
    figures["text"] |= {f"200,000 texts, {method}: {name}": value for name, value in found.items()}
    assert found["seconds"] < seconds and found["GB"] < 2


def test_encoding_beside_the_library(benchmark, figures, monkeypatch):
    monkeypatch.setenv("TDGBENCH_OFFLINE", "0")
    from sentence_transformers import SentenceTransformer

    found, column = files.find(MINILM), tdgbench.Column("headline", "text", encoder=MINILM)
    library, seconds = SentenceTransformer(str(found.folder), device="cpu"), np.zeros(3)
    networks.loaded(found, "cpu")(["warm"]), library.encode(["warm"])

    def ours(cells):
        return vectors.vectors_of(column, cells, range(len(cells)), "cpu")

    def run():
        for cells in np.split(headlines(3300).headline.to_numpy(object), 3):
            for place, encode in enumerate([lambda own: library.encode(list(own)), ours]):
                start = time.process_time()
                encode(cells)
                seconds[place] += time.process_time() - start
            with monkeypatch.context() as patch:
                patch.setattr(vectors, "loaded", None)  # a second run must not need the model
                start = time.process_time()
                ours(cells)
                seconds[2] += time.process_time() - start

    benchmark.pedantic(run)
    figures["text"] |= dict(
        zip(["the library: texts/s", "ours: texts/s", "cached: texts/s"], 3300 / seconds, strict=True)
    )
    assert seconds[1] < 1.1 * seconds[0]


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
