"""200,000 short texts with no encoder, and an encoder beside its own library."""

import functools

import numpy as np
import pandas as pd
import pytest

import tdgbench
from tdgbench.datasets._wild import MINILM
from tdgbench.encoders import files, networks, vectors
from tests.benchmarks.measuring import FULL, cost_of, seconds_of, sized

TURNS = 3  # that each way of encoding takes, so that a busy moment does not fall on one alone


def headlines(rows, classes=10, days=730):
    """Each has ten words, from 50,000 with Zipf's frequencies. Each class has some of them more often."""
    rng = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words = np.array(["".join(word) for word in rng.choice(letters, (sized(50_000, 500), 6))], object)
    topic = rng.integers(classes, size=rows)
    shares = 1 / np.arange(1, len(words) + 1)
    drawn = rng.choice(len(words), (rows, 10), p=shares / shares.sum())
    drawn[:, :2] = (drawn[:, :2] // classes * classes + topic[:, None]) % len(words)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.sort(rng.integers(days, size=rows)), "D")
    return pd.DataFrame({"date": dates, "headline": list(map(" ".join, words[drawn])), "topic": topic})


def classes_learnt(path, method):
    """A default `fit` also tests the method on the last periods. For `blend` that is left out: it is four more fits."""
    tests = method != "blend"
    return tdgbench.fit(path, time="date", target="topic", every="month", method=method, intervals=tests).classes


@pytest.mark.parametrize(("method", "seconds"), sized([("linear", 120), ("blend", 300)], [("linear", None)]))
def test_200_000_texts(figures, tmp_path, method, seconds):
    headlines(**sized({"rows": 200_000}, {"rows": 400, "days": 120})).to_csv(tmp_path / "t.csv", index=False)
    cost = cost_of(classes_learnt, tmp_path / "t.csv", method)
    figures["text"][f"200,000 texts, {method}: seconds"] = cost.seconds
    figures["text"][f"200,000 texts, {method}: GB"] = cost.gigabytes
    assert len(cost.result) == 10
    if FULL:
        assert cost.seconds < seconds
        assert cost.gigabytes < 2


def test_encoding_beside_the_library(figures, monkeypatch):
    monkeypatch.setenv("TDGBENCH_OFFLINE", "0")
    try:
        found = files.find(MINILM)
    except tdgbench.DataUnavailable as error:
        pytest.skip(str(error))
    from sentence_transformers import SentenceTransformer

    column = tdgbench.Column("headline", "text", encoder=MINILM)
    library = SentenceTransformer(str(found.folder), device="cpu")
    library.encode(["warm"])
    networks.loaded(found, "cpu")(["warm"])

    texts = headlines(TURNS * sized(320, 2)).headline.to_numpy(object)
    seconds = {"the library": 0.0, "ours": 0.0, "cached": 0.0}
    for cells in np.split(texts, TURNS):
        ours = functools.partial(vectors.vectors_of, column, cells, range(len(cells)), "cpu")
        seconds["the library"] += seconds_of(functools.partial(library.encode, list(cells)))
        seconds["ours"] += seconds_of(ours)
        with monkeypatch.context() as patch:
            patch.setattr(vectors, "loaded", None)  # a second run must not need the model
            seconds["cached"] += seconds_of(ours)

    for name, spent in seconds.items():
        figures["text"][f"{name}: texts a second"] = len(texts) / spent
    np.testing.assert_allclose(ours()[0], library.encode(cells[0]), atol=1e-5)
    if FULL:
        assert seconds["ours"] < 1.1 * seconds["the library"]
