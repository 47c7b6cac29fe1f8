import uuid

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from tdgbench import TdgError, backtest, fit, load_model, predict
from tdgbench.catalog.recipes import LoadedRecipe
from tdgbench.estimators import TemporalClassifier
from tests.tables.reviews import reviews
from tests.tables.samples import understood, uses

RNG = np.random.default_rng(0)
MONTHS = {"time": "date", "every": "month"}
LATER = reviews(200, seed=1, start="2020-07-01")


def happiness(table=None, **options):
    table = (reviews() if table is None else table).drop(columns="score")
    return fit(table, target="happy", **MONTHS, **{"method": "linear"} | options)


@pytest.mark.parametrize(
    ("cells", "use"),
    [
        (reviews(300).note, "text"),
        ([f"{['很好', '太差'][n % 2]}的东西{chr(0x4E00 + n)}{chr(0x5000 + n)}" for n in range(300)], "text"),
        (reviews(300).note.where(RNG.random(300) < 0.25), "text"),  # a comment that few leave
        (RNG.choice(reviews(40).note, 300), "text"),  # sentences that recur
        (RNG.choice([f"north {a}{b}" for a in "abcdef" for b in "abcdef"], 300), "category"),
        (RNG.choice(["a long answer that is one of two", "the other long answer of the two"], 300), "category"),
        ([str(uuid.UUID(bytes=RNG.bytes(16))) for _ in range(300)], "left out"),
        ([f"Order AB{n}" for n in range(300)], "left out"),
        ([f"someone{n}@example.org" for n in range(300)], "left out"),
        ([f"my holiday photos/red car {n}.jpg" for n in range(300)], "left out"),
    ],
)
def test_free_text_is_told_from_categories_and_identifiers(cells, use):
    assert uses(understood(reviews(300).assign(note=cells), "happy"))["note"] == use


def test_the_guess_is_announced_and_can_be_overridden():
    table = reviews(100).assign(tag=["a", "b"] * 50)
    assert any("'note' holds free text" in note for note in understood(table, "happy").notes)
    assert uses(understood(table, "happy", categorical="note"))["note"] == "category"
    assert uses(understood(table, "happy", text="none"))["note"] == "left out"
    assert [column.name for column in understood(table, "happy", text="TAG").dataset.contents] == ["note", "tag"]
    with pytest.raises(TdgError, match="'note' is named by two options"):
        understood(table, "happy", text="note", drop="note")


def test_the_long_names_of_a_panels_series_stay_names():
    names = [f"the big blue box of {a}{b} for the kitchen" for a in "abcdef" for b in "abcdef"]
    table = pd.DataFrame({"date": pd.date_range("2020", periods=8, freq="MS").repeat(36), "name": names * 8})
    found = understood(table.assign(sold=RNG.normal(size=len(table)), about=table.name + " and more"), entity=None)
    assert not found.dataset.contents and found.dataset.has_history


@pytest.mark.parametrize("method", ["linear", "recent-trees", "blend", "last-domain"])
@pytest.mark.slow
def test_a_saved_model_reads_the_telling_word(method, tmp_path):
    model = happiness(method=method, out=tmp_path / "m.tdg")
    answers = predict(load_model(tmp_path / "m.tdg"), LATER)
    assert (answers.prediction == LATER.happy).mean() > 0.97
    pd.testing.assert_frame_equal(answers, predict(model, LATER))


def test_a_model_that_keeps_no_rows_holds_no_word(tmp_path):
    happiness(keep_rows=False, out=tmp_path / "m.tdg")
    assert b"lovely" not in (tmp_path / "m.tdg").read_bytes()


@pytest.mark.parametrize("method", ["linear", "trend-trees"])
def test_text_and_the_other_columns_both_count(method):
    model = fit(reviews().drop(columns="happy"), target="score", method=method, intervals=False, **MONTHS)
    assert (predict(model, LATER).prediction - LATER.score).abs().mean() < 0.5  # either alone leaves 1.5 or more


@pytest.mark.parametrize("method", ["linear", "recent-trees"])
def test_text_that_says_nothing_costs_little(method):
    def error(**options):
        def noisy(table, seed):
            noise = np.random.default_rng(seed).normal(size=len(table))
            return table.assign(score=3 * table["items"] + noise).drop(columns="happy")

        model = fit(noisy(reviews(), 2), target="score", method=method, intervals=False, **MONTHS, **options)
        return (predict(model, LATER).prediction - noisy(LATER, 3).score).abs().mean()

    assert error() < 1.08 * error(drop="note")


def test_linear_is_level_with_tf_idf_and_logistic_regression():
    rng, words = np.random.default_rng(0), np.array([f"{a}{b}x" for a in "abcdefghijklmnopqrst" for b in "abcdefghij"])
    topics, table = rng.dirichlet(np.full(len(words), 2.0), 4), reviews(3000)[["date"]]
    table["topic"] = rng.integers(4, size=len(table))
    table["note"] = [" ".join(rng.choice(words, 10, p=topics[topic])) for topic in table.topic]
    past, future = table[table.date < "2020-05"], table[table.date >= "2020-05"]
    weights = TfidfVectorizer().fit(past.note)
    theirs = LogisticRegression().fit(weights.transform(past.note), past.topic).predict(weights.transform(future.note))
    ours = predict(fit(past, target="topic", method="linear", **MONTHS), future).prediction
    assert (ours != future.topic).mean() < 1.05 * (theirs != future.topic).mean() < 0.5


def test_new_rows_may_have_unknown_words_or_none_but_need_the_column(capsys):
    model = happiness()
    odd = LATER[:4].assign(note=["zzz qqq", None, "GREAT!!!", 12])
    answers = predict(model, odd)
    assert answers.prediction[2] == "yes" and (answers.probability_yes[[0, 1, 3]] - 0.5).abs().max() < 0.3
    assert "column 'note' has no value in 1 of 4 rows" in capsys.readouterr().err
    with pytest.raises(TdgError, match="lacks 'note'"):
        predict(model, LATER.drop(columns="note"))
    with pytest.raises(TdgError, match="needs 'items', 'note' for each future row"):
        predict(model, periods=1)


@pytest.mark.parametrize("method", ["linear", "boosted-trees"])
def test_a_named_column_with_no_word_to_learn_does_no_harm(method):
    model = happiness(reviews(60).assign(note=None), text="note", method=method)
    assert predict(model, LATER).probability_yes.between(0, 1).all()


def test_line_breaks_quotes_and_case_in_a_file_change_nothing(tmp_path):
    table = reviews(200)
    table.assign(note=table.note.str.replace(" ", "\r\n", n=1).str.upper() + "  ").to_csv(
        tmp_path / "t.csv", index=False
    )
    options = {"target": "happy", "method": "linear", "drop": "score", **MONTHS}
    pd.testing.assert_frame_equal(*(predict(fit(own, **options), LATER) for own in (table, tmp_path / "t.csv")))


def test_a_backtest_is_resumed_for_the_same_text_alone():
    def identity(table):
        return LoadedRecipe(understood(table, "happy").dataset).identity

    assert (
        identity(reviews()) == identity(reviews()) != identity(reviews().replace({"note": {reviews().note[5]: "no"}}))
    )


@pytest.mark.slow
def test_a_backtest_adds_linear_and_prints_the_options_that_fit_needs(tmp_path, quick):
    table = reviews(300).drop(columns="score")
    result = backtest(table, target="happy", text="note", folds=2, out=tmp_path, **MONTHS)
    errors = {record.method: record.value for record in result.records}
    assert max(errors["linear"], errors["blend"]) < 5 and errors["constant"] > 30
    assert "--text note" in str(result)


def test_an_estimator_reads_text():
    table = reviews()
    model = TemporalClassifier("linear", **MONTHS).fit(table[["date", "note"]], table.happy)
    assert model.score(LATER[["date", "note"]], LATER.happy) > 0.97
