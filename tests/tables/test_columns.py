import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import TdgError
from tdgbench.reading.cells import tidy_column
from tdgbench.reading.numbers import readings_of
from tests.tables.samples import shop, understood, uses

RNG = np.random.default_rng(1)


def column(found, name):
    index = [column.name for column in found.columns].index(name)
    return np.concatenate([domain.x[:, index] for domain in found.dataset.domains])


def with_cell(name, cell, row=2):
    table = shop().astype({name: object})
    table.loc[row, name] = cell
    return table


def test_each_column_gets_a_use():
    table = shop().assign(
        same=1, none=None, note=[f"order {n}" for n in range(40)], store_id=[7, 20] * 20, open=[True, False] * 20
    )
    table["joined"] = (table.date - pd.to_timedelta(np.arange(40) % 3, "D")).dt.strftime("%d %b %Y")
    found = understood(table, drop="PRICE")
    assert uses(found) == {
        "date": "time",
        "sold": "target",
        "temp": "number",
        "joined": "date",
        **dict.fromkeys(["day of week", "day of month"], "from the time"),
        **dict.fromkeys(["city", "store_id", "open"], "category"),
        **dict.fromkeys(["price", "same", "none", "note"], "left out"),
    }
    assert column(found, "joined")[:4].tolist() == [0, -1, -2, 0]
    assert found.warnings == ["column 'note' looks like an identifier, and was left out; --text would read it as text"]


def test_a_name_may_hold_a_comma():
    assert (
        understood(shop().rename(columns={"date": "day, local"}), time="day, local").spec.time[0].name == "day, local"
    )


@pytest.mark.parametrize(
    "cell", ["", "NA", "n/a", "NaN", "null", "-", "?", "#DIV/0!", "#N/A", "inf", np.inf, 1e308, None]
)
def test_a_usual_word_for_no_value_is_missing_among_numbers(cell):
    assert np.flatnonzero(np.isnan(column(understood(with_cell("temp", cell)), "temp"))).tolist() == [2]


@pytest.mark.parametrize(("cell", "given"), [(-200, -200), ("-200.00", "-200"), ("Broken", "x,broken")])
def test_na_values_match_numbers_by_value_and_words_in_any_case(cell, given):
    assert np.isnan(column(understood(with_cell("temp", cell), na_values=given), "temp")[2])


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("about 12", "column 'temp', row 3: 'about 12' is not a number like the others; correct it, give it to --na"),
        ("5k", "row 3: '5k' is not a number like the others"),
    ],
)
def test_a_stray_word_among_numbers_is_refused(cell, message):
    with pytest.raises(TdgError, match=re.escape(message)):
        understood(with_cell("temp", cell))


def test_a_long_column_of_repeated_values_is_read_like_a_short_one():
    [reading] = readings_of(pd.Series(["1,5", None, "NA", "2"] * 15_000, dtype="string[pyarrow]").pipe(tidy_column))
    assert (reading.mark, reading.unread.any()) == (",", False)
    np.testing.assert_array_equal(reading.values, [1.5, np.nan, np.nan, 2] * 15_000)


def test_mixed_decimal_marks_are_refused():
    with pytest.raises(TdgError, match="has another decimal mark"):
        understood(shop().assign(temp=["1,5", "2.5"] * 20))


def test_a_few_numbers_and_a_word_are_categories_with_a_warning():
    found = understood(shop().assign(rooms=["1", "2", "3", "4+"] * 10))
    assert uses(found)["rooms"] == "category"
    assert "'4+' is not a number, so the column was read as text" in found.warnings[0]


def test_an_ambiguous_number_is_settled_by_the_flag_or_by_the_other_columns():
    table = shop().assign(n=["1,234", "56"] * 20)
    with pytest.raises(TdgError, match=r"column 'n', row 1: '1,234' may hold .* --decimal"):
        understood(table)
    assert column(understood(table, decimal="."), "n")[0] == 1234
    assert column(understood(table, decimal=","), "n")[0] == 1.234
    assert column(understood(table.assign(m="0,5")), "n")[0] == 1.234
    assert column(understood(table.assign(m="0.5")), "n")[0] == 1234


def test_three_digits_after_a_point_are_decimals_in_a_file_with_commas_only(tmp_path):
    table = shop().drop(columns=["temp", "price"]).assign(n=["1.234", "5.678"] * 20)
    table.to_csv(tmp_path / "commas.csv", index=False)
    table.to_csv(tmp_path / "semicolons.csv", index=False, sep=";")
    assert column(understood(tmp_path / "commas.csv"), "n")[0] == 1.234
    with pytest.raises(TdgError, match="--decimal"):
        understood(tmp_path / "semicolons.csv")


@given(st.integers(-(10**11), 10**11), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_number_with_two_decimals_has_one_reading(cents, signs):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", signs))
    assert [reading.values[0] for reading in readings_of(pd.Series([text], dtype=object))] == [cents / 100]


@pytest.mark.parametrize(
    ("values", "task", "classes"),
    [
        (["Up", "down", "UP", "Up"], None, ("down", "UP", "Up")),
        ([True, False], None, (False, True)),
        (["1", "0.0"], None, ("0.0", "1")),
        ([1, 2, 10, 3], None, ()),  # The name "sold" says that they are counts.
        ([1, 2, 10, 3], "classification", (1, 2, 3, 10)),
        ([1, 2, 10, 3], "regression", ()),
        ([1.5, 2, 3, 4], None, ()),
        (list(range(20)), None, ()),
        (list(range(20)), "classification", tuple(range(20))),
        (["1", "2", "3", "4+"], "classification", ("1", "2", "3", "4+")),
    ],
)
def test_the_target_sets_the_task_unless_it_is_given(values, task, classes):
    assert (
        understood(shop().assign(sold=np.resize(np.array(values, object), 40)), task=task).dataset.task.classes
        == classes
    )


def test_rows_with_no_time_or_target_are_dropped_and_counted():
    table = with_cell("sold", None)
    table.loc[[5, 6], "date"] = pd.NaT
    found = understood(table)
    summary = found.summary
    assert found.notes[:2] == ["dropped 2 rows with no time (row 6, 7)", "dropped 1 row with no target (row 3)"]
    assert sum(period.rows for period in summary.periods) == 37


def test_na_among_classes_is_a_class_with_a_warning():
    found = understood(with_cell("sold", "NA"))
    assert found.dataset.task.classes == ("NA", "no", "yes")
    assert "--na-values" in found.warnings[0]
    assert understood(with_cell("sold", "NA"), na_values="NA").dataset.task.classes == ("no", "yes")


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (shop(), {"task": "regression"}, "column 'sold', row 1: .* --task classification"),
        (shop(), {"task": "regresion"}, "did you mean 'regression'"),
        (shop(), {"drop": "sold"}, "cannot also be given to --drop"),
        (shop(), {"drop": "tmp"}, "unknown column 'tmp'; did you mean 'temp'"),
        (shop(), {"decimal": ";"}, "--decimal takes"),
        (shop(), {"date_order": "day"}, "--date-order takes"),
        (shop().assign(sold="yes"), {}, "the same in every row"),
        (shop().assign(date="2020-01-01"), {}, "every row has the same time"),
        (shop().assign(sold=None), {}, "no row has both"),
    ],
)
def test_a_bad_question_is_refused(table, options, message):
    with pytest.raises(TdgError, match=message):
        understood(table, **options)


def warnings_for(**columns):
    honest = shop(300, step=1).drop(columns="sold")
    honest["y"] = honest.temp + 3 * np.random.default_rng(2).normal(size=300)
    return " | ".join(understood(honest.assign(**columns), "y").warnings)


def test_an_honest_table_draws_no_warning():
    assert warnings_for() == ""


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"n": np.arange(300) * 7}, "column 'n' looks like an identifier"),
        ({"n": RNG.permutation(300)}, "column 'n' looks like an identifier"),
        ({"leak": lambda t: np.exp(t.y / 9)}, "column 'leak' gives the target away"),
        ({"leak": lambda t: t.y - t.temp}, "'leak', 'temp' give the target away"),
        ({"leak": RNG.choice(list("abcd"), 300), "y": lambda t: t.leak < "c"}, "column 'leak' gives the target away"),
        ({"temp": lambda t: t.temp.mask(t.index % 9 == 0, -200)}, "give --na-values=-200"),
        ({"y": lambda t: t.y.mask(t.index % 9 == 0, 9999)}, "9999 stands far from the other values in 'y'"),
    ],
)
def test_a_suspect_column_draws_a_warning(columns, message):
    assert message in warnings_for(**columns)


def test_a_columns_kind_can_be_given():
    table = shop().assign(aisle=[3, 11] * 20, size_code=np.arange(40) % 7, order=[f"o{n}" for n in range(40)])
    assert [uses(understood(table))[name] for name in ("aisle", "size_code")] == ["number", "category"]
    found = uses(understood(table, categorical="AISLE,order", numeric=["size_code"]))
    assert [found[name] for name in ("aisle", "order", "size_code")] == ["category", "category", "number"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"numeric": "city"}, "column 'city', row 2: .* is not a number"),
        ({"numeric": "temp", "categorical": "temp"}, "'temp' is named by two options"),
        ({"categorical": "sold"}, "'sold' is named by two options"),
        ({"categorical": "cty"}, "did you mean 'city'"),
    ],
)
def test_a_kind_that_cannot_be_is_refused(options, message):
    with pytest.raises(TdgError, match=message):
        understood(shop(), **options)


def test_a_data_set_keeps_its_columns_names_roles_and_row_numbers():
    dataset = understood(shop()[::-1], every="month").dataset
    assert [(c.name, c.kind, c.role) for c in dataset.columns] == [
        ("date", "date", "time"),
        ("sold", "category", "target"),
        ("city", "category", "input"),
        ("price", "number", "input"),
        ("temp", "number", "input"),
    ]
    assert np.concatenate([domain.ids for domain in dataset.domains]).tolist() == list(range(40, 0, -1))
