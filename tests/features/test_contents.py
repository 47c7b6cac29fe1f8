from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from tdgbench import Column, Dataset, Encoder, Method, Task, TdgError, domains_by_period
from tdgbench.catalog.entries import describe_method
from tdgbench.core.fitting import checked_prediction
from tests.tables.reviews import reviews
from tests.toys import harnessed, make_split


def notes(cells, y, periods, vectors=None):
    domains = domains_by_period(np.empty((len(y), 0)), np.asarray(y), np.asarray(periods), texts={"note": cells})
    if vectors is not None:
        domains = [replace(d, vectors={"note": vectors[np.asarray(periods) == d.time]}) for d in domains]
    column = Column("note", "text", encoder=None if vectors is None else Encoder("any"))
    return Dataset("d", domains, Task("classification", (0,), ("a", "b")), columns=(column,))


def last_problem(data, encoding="native"):
    return make_split(data, len(data.domains) - 2, [len(data.domains) - 1], encoding).problems[0]


def test_words_are_scikit_learns_tf_idf_of_the_sources_with_pairs_at_half_weight():
    table = reviews(120)
    [tested] = last_problem(notes(table.note, table.happy == "yes", np.arange(120) // 40)).tested.values()
    theirs = TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit(table.note[:80])
    theirs.idf_ = theirs.idf_ * [0.5 if " " in word else 1 for word in theirs.get_feature_names_out()]
    expected = np.sort(theirs.transform(table.note[80:]).toarray())
    assert np.sort(tested.vectors["words of note"].toarray()) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("这个很好用", "这个不好用"),
        ("यह काम है", "यह कमी है"),
        ("it was 😀", "it was 😡"),
        ("not good, bad", "not bad, good"),
    ],
)
def test_other_scripts_signs_and_word_order_are_told_apart(one, other):
    [tested] = last_problem(notes([one, other] * 30, [0, 1] * 30, np.arange(60) // 20)).tested.values()
    assert tested.x[0, 0] < -1 < 1 < tested.x[1, 0]


def test_a_sources_score_has_not_seen_its_own_label_or_its_periods():
    """Each period has its own words, which give its labels away."""
    rng, periods = np.random.default_rng(0), np.arange(900) // 100
    y = rng.integers(2, size=900)
    problem = last_problem(notes([f"w{period}x{label}" for period, label in zip(periods, y, strict=True)], y, periods))
    assert np.ptp(np.concatenate([domain.x for domain in problem.sources])) < 1e-3


def test_networks_get_the_vectors_and_trees_their_score():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    vectors = (50 + rng.normal(size=(300, 8)) + 4 * y[:, None]).astype(np.float32)
    vectors[[0, -1]] = np.nan
    data = notes(["same words"] * 300, y, np.arange(300) // 100, vectors)
    for_networks, for_trees = last_problem(data, "numbers"), last_problem(data)
    x = np.concatenate([domain.x[:, 1:] for domain in for_networks.sources])
    assert [column.role for column in for_networks.task.columns[1:]] == ["embedding"] * 8
    assert (x.mean(), x.var()) == pytest.approx((0, 1), abs=0.01) and not for_networks.tested[2].x[-1].any()
    assert [column.role for column in for_trees.task.columns] == ["score"]
    assert ((for_trees.tested[2].x[:-1, 0] > 0) == y[200:-1]).all()


def test_a_method_gets_the_vectors_only_if_it_asks_and_never_the_text():
    class Plain(Method):
        name, input_encoding = "plain", "native"

        def fit(self, sources, task):
            self.seen = [*sources[0].vectors, *sources[0].texts]

        def predict(self, x, time, *vectors):
            self.seen += [name for own in vectors for name in own]
            return np.full((len(x), 2), 0.5)

    class Asking(Plain):
        name, uses_vectors = "asking", True

    problem = last_problem(notes(["a b", "c d"] * 15, [0, 1] * 15, np.arange(30) // 10))
    for method, expected in ((Plain, []), (Asking, ["words of note"] * 2)):
        checked_prediction(model := harnessed(method, problem.sources, problem.task), problem.tested[2], problem.task)
        assert model.seen == expected
    with pytest.raises(TdgError, match="needs input_encoding"):
        describe_method(type("Wrong", (Asking,), {"name": "wrong", "input_encoding": "numbers"}))


def test_texts_that_do_not_fit_their_column_are_refused():
    with pytest.raises(TdgError, match="must be a NumPy array of strings"):
        notes(["a", None] * 5, [0, 1] * 5, np.arange(10) // 5)
    with pytest.raises(TdgError, match="lack the column 'other'"):
        replace(notes(["a"] * 10, [0, 1] * 5, np.arange(10) // 5), columns=(Column("other", "text"),))
