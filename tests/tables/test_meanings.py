"""Cells mean the same wherever they come from: labels, flags, percentages, durations, zones, weeks."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tdgbench import TdgError
from tdgbench.deploy import fit, load_model, predict
from tdgbench.reading.cells import TEXT
from tdgbench.reading.numbers import readings_of
from tests.tables.samples import Line, rising, rows_of, shop, understood, uses

DAYS = pd.DataFrame({"date": pd.date_range("2023-01-01", periods=60), "x": np.arange(60) * 7 % 60})


@pytest.fixture
def csv(tmp_path):
    def write(table, name="table.csv"):
        (tmp_path / name).write_text(table if isinstance(table, str) else table.to_csv(index=False))
        return tmp_path / name

    return write


@pytest.fixture
def workbook(tmp_path):
    def write(frame, **formats):
        book = openpyxl.Workbook()
        book.active.append(list(frame))
        for row in frame.itertuples(index=False):
            book.active.append(row)
        for name, column in zip(frame, book.active.columns, strict=True):
            for cell in column if name in formats else ():
                cell.number_format = formats[name]
        book.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    return write


def fitted(table, **options):
    return fit(table, **{"time": "date", "target": "y", "method": Line, "entity": "none"} | options)


def fitted_on_x(table):
    """The target is made of x, to show how x was read."""
    return fitted(table, known="x")


def scores(model, table):
    return pytest.approx(predict(model, table).prediction.tolist(), abs=1e-3)


def labelled(labels):
    return DAYS.assign(y=np.resize(np.array(labels, object), 60))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["01", "02", "10"], ("01", "02", "10")),
        (["1", "01", "001"], ("001", "01", "1")),
        (["250.1", "250.10", "401.9"], ("250.1", "250.10", "401.9")),
        (["+1", "-1"], ("-1", "+1")),
        (["1e3", "1000"], ("1000", "1e3")),
        (["10", "9"], (9, 10)),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        ([str(2**60), str(2**60 + 1)], (2**60, 2**60 + 1)),
    ],
)
def test_a_files_labels_come_back_as_spelled(labels, classes, csv, tmp_path):
    fitted(csv(labelled(labels)), task="classification", method="constant", out=tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert sorted(model.classes) == sorted(classes)
    predict(model, DAYS, out=tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert set(written.prediction.str.lstrip("'")) <= set(labels)
    assert sorted(written.columns[3:]) == sorted(f"probability_{label}" for label in labels)


@pytest.mark.parametrize(
    ("labels", "classes", "merged"),
    [
        (["up"] * 30 + ["down"] * 29 + ["UP"], ("down", "up"), "'UP' as 'up' (1 row)"),
        (["yes", "yes", "no", "YES"], ("no", "yes"), "'YES' as 'yes' (15 rows)"),
        (["1", "1", "0", "1.0"], (0, 1), "'1.0' as '1' (15 rows)"),
    ],
)
def test_a_slip_in_a_label_is_merged_and_announced(labels, classes, merged, csv):
    found = understood(csv(labelled(labels)), "y")
    assert found.dataset.task.classes == classes
    assert merged in found.warnings[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "y",
    [
        pd.Series(["1", "2"], dtype="string"),
        pd.Series([0.0, 1.0]),
        pd.Series([3, 4], dtype="int8"),
        pd.Series([3, 4], dtype="Int64"),
        pd.Series([True, False]),
        pd.Series(pd.Categorical(["low", "high"], ["low", "mid", "high"], ordered=True)),
    ],
    ids=lambda y: str(y.dtype),
)
def test_a_frames_labels_come_back_in_their_dtype(y, tmp_path):
    table = DAYS.assign(y=y[(DAYS.x >= 30).astype(int)].reset_index(drop=True))
    fitted(table, known="x", out=tmp_path / "model")
    new = table[(table.x < 10) | (table.x > 50)]
    result = predict(load_model(tmp_path / "model", method=Line), new)
    pd.testing.assert_series_equal(result.prediction, new.y, check_names=False)


def test_a_row_with_no_time_leaves_whole_labels_whole(csv, tmp_path):
    predict(fitted(csv(labelled([1, 2]))), DAYS[:2].assign(date=["2023-03-02", None]), out=tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv", dtype=str).prediction[0] in ("1", "2")


def test_a_categorical_target_holds_classes_however_many_numbers_it_has():
    assert understood(DAYS.assign(y=pd.Categorical(DAYS.x % 18)), "y").dataset.task.classes == tuple(range(18))


@pytest.mark.parametrize("name", ["shop_id", "account"])
def test_long_identifiers_stay_apart_beside_a_null(name, tmp_path):
    shop().assign(**{name: pd.array([2**60, 2**60 + 1, 2**60 + 2, None] * 10)}).to_parquet(tmp_path / "a.parquet")
    [column] = [column for column in understood(tmp_path / "a.parquet").columns if column.name == name]
    assert column.levels == ("", *(str(2**60 + n) for n in range(3)))


@pytest.mark.slow
@pytest.mark.parametrize("trained", [(False, True), (0, 1), ("no", "yes")])
def test_flags_have_the_same_values_in_any_spelling(trained):
    def spelled(words):
        return DAYS.assign(x=[words[x % 2] for x in DAYS.x], y=DAYS.x % 2 * 10 + 0.5)

    model = fitted(spelled(trained), task="regression")
    for words in (("FALSE", "TRUE"), (0, 1), (0.0, 1.0), ("No", "Yes")):
        assert scores(model, spelled(words)) == spelled(words).y.tolist()


def test_a_workbooks_percentages_are_what_it_shows(csv, workbook, capsys):
    text, stored = DAYS.assign(x=DAYS.x.astype(str) + "%", y=DAYS.x + 0.5), DAYS.assign(x=DAYS.x / 100, y=DAYS.x + 0.5)
    book = workbook(stored, x="0.0%")
    assert rows_of(understood(book, "y")) == rows_of(understood(csv(text), "y"))
    for model in (fitted_on_x(text), fitted_on_x(stored)):
        assert scores(model, book) == stored.y.tolist()
    predict(fitted_on_x(text), stored)
    assert "was taken to be in %" in capsys.readouterr().err
    assert understood(workbook(stored, x='0.00"%"'), "y").columns[0].unit == ""


def test_durations_are_days_in_any_spelling(csv, workbook):
    waits = pd.to_timedelta(DAYS.x * 3001 + 23, "s")
    table = DAYS.assign(x=waits, y=DAYS.x + 0.5)
    clocks = [f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}" for s in DAYS.x * 3001 + 23]
    model = fitted_on_x(table)
    for other in (csv(table), table.assign(x=clocks), table.assign(x=waits.map(pd.Timedelta.isoformat))):
        assert scores(model, other) == table.y.tolist()
    assert scores(fitted_on_x(table.assign(x=clocks)), workbook(table, x="[h]:mm")) == table.y.tolist()
    assert scores(model, csv(table.assign(x=-waits))) == predict(model, table.assign(x=-waits)).prediction.tolist()
    found = understood(table.assign(x=clocks), "x")
    assert (found.dataset.task.kind, found.dataset.unit) == ("regression", "days")


@pytest.mark.parametrize(
    ("cell", "hours"), [("+1:30", 1.5), ("-01:30:00", -1.5), ("1 day, 2:00:00", 26), ("36:00", 36)]
)
def test_a_duration_may_have_a_sign_or_pass_a_day(cell, hours):
    assert readings_of(pd.Series([cell], dtype=TEXT))[0].values * 24 == pytest.approx([hours])


def test_a_few_clock_times_are_classes():
    assert understood(labelled(["09:00", "12:00", "18:00"]), "y").dataset.task.classes == ("09:00", "12:00", "18:00")


def test_empty_cells_and_formulas_with_no_value_draw_warnings(workbook, capsys):
    model = fitted_on_x(DAYS.assign(y=DAYS.x + 0.5))
    predict(model, DAYS[:3].assign(x=[None, "#REF!", 1]))
    assert "column 'x' has no value in 2 of 3 rows (row 1, 2)" in capsys.readouterr().err
    predict(model, workbook(DAYS[:3].assign(x="=1+1")))
    assert "column 'x' has 3 formulas with no stored value" in capsys.readouterr().err
    with pytest.raises(TdgError, match="'y' has 60 formulas with no stored value"):
        fitted(workbook(DAYS.assign(y="=1+1")))


def hourly(zone):
    moments = pd.date_range("2023-10-25", periods=400, freq="h", tz=zone)
    return pd.DataFrame({"date": moments, "y": moments.hour + 0.5})


@pytest.mark.slow
@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Europe/Berlin", "Asia/Kolkata"])
def test_an_instant_has_one_prediction_however_it_is_written(zone, csv):
    table = hourly(zone)
    model, later = fitted(csv(table), domains=2), table[:30].assign(date=lambda t: t.date + pd.DateOffset(months=8))
    for new in (table[::9], later):
        utc = new.date.dt.tz_convert("UTC")
        for dates in (new.date, utc, utc.dt.strftime("%d %b %Y %H:%M GMT"), utc.map(pd.Timestamp.timestamp)):
            assert scores(model, csv(new.assign(date=dates), "new.csv")) == new.y.tolist()
        assert scores(model, new.assign(date=utc)) == new.y.tolist()


def test_offsets_order_the_rows():
    moments = pd.date_range("2023-11-04 23:00", periods=24, freq="20min", tz="America/New_York")
    for dates in (
        moments,
        [
            moment.tz_convert(datetime.timezone(datetime.timedelta(hours=n % 3))).isoformat()
            for n, moment in enumerate(moments)
        ],
    ):
        found = understood(pd.DataFrame({"date": dates, "y": np.arange(24) + 0.5})[::-1], "y", domains=2)
        assert np.concatenate([domain.y for domain in found.dataset.domains]).tolist() == [n + 0.5 for n in range(24)]


@pytest.mark.parametrize("layout", ["%G %V", "%Y %W"])
def test_years_and_weeks_make_the_weeks_that_their_dates_do(layout):
    days = pd.Series(pd.date_range("2020-11-02", periods=119))
    table = pd.DataFrame(days.dt.strftime(layout).str.split().tolist(), columns=["year", "week"])
    table = table.assign(date=days, y=np.arange(119.0))
    by_parts = understood(table, "y", "year,week", every="week").summary.periods
    assert by_parts == understood(table, "y", every="week").summary.periods
    assert len(by_parts) == 17


@pytest.mark.parametrize("day", ["date_of_month", "DayOfMonth", "month_day", "date"])
def test_a_day_of_the_month_has_many_names(day):
    table = pd.DataFrame({"year": 2023, "month": DAYS.date.dt.month, day: DAYS.date.dt.day, "y": DAYS.x})
    assert rows_of(understood(table, "y", ["year", "month", day])) == rows_of(understood(DAYS, "x"))


@pytest.mark.slow
@pytest.mark.parametrize("frequency", ["Q-MAR", "Y-JUN", "W", "W-WED", "M"])
def test_a_period_stands_for_its_own_first_day(frequency, tmp_path, csv):
    table = pd.DataFrame({"date": pd.period_range("2001-01-01", periods=30, freq=frequency), "y": np.arange(30.0)})
    table.to_parquet(tmp_path / "a.parquet")
    expected = rows_of(understood(table.assign(date=table.date.dt.start_time), "y"))
    assert rows_of(understood(table, "y")) == rows_of(understood(tmp_path / "a.parquet", "y")) == expected
    model = fitted(table)
    assert scores(model, csv(table)) == predict(model, table).prediction.tolist()


@pytest.mark.parametrize("typo", ["2032-01-04", "2024-01-04", "2013-01-04"])
@pytest.mark.parametrize("options", [{}, {"domains": 4}])
def test_a_mistyped_year_draws_a_warning_with_its_row(typo, options):
    table = DAYS.assign(date=DAYS.date.mask(DAYS.index == 5, typo))
    assert "row 6: a time far from the rest" in understood(table, "x", **options).warnings[0]


def test_named_index_levels_are_columns_and_unused_dates_are_pointed_out(tmp_path):
    shop().set_index(["city", "date"]).to_parquet(tmp_path / "a.parquet")
    assert rows_of(understood(tmp_path / "a.parquet")) == rows_of(understood(shop()))
    assert uses(understood(tmp_path / "a.parquet", drop="city"))["city"] == "left out"
    for name in ("date", None):
        found = understood(shop().set_index("date").rename_axis(name), time=None)
        assert f"give --time {name or 'index'}" in found.warnings[0]


@pytest.mark.parametrize(
    "rows", ["Good,3,\nPoor,4,\nAverage,5,", "Good,3,1\nPoor,4,1\nTotal,,", "Good,-,\nPoor,4,\nGood,5,"]
)
def test_a_new_row_that_looks_like_a_total_or_units_gets_its_line(rows, csv):
    model = fit(rising().rename(columns={"region": "c"}), target="sales", drop="year", method=Line)
    assert len(predict(model, csv(f"c,x,sales\n{rows}\n"))) == 3


@pytest.mark.parametrize(
    "between", ["\nYearly figures\n,ret,size\n", "\n,ret,size\n", "\nyear,mean,spread\n", "Yearly\nyear,mean,spread\n"]
)
def test_a_second_table_is_refused_with_its_row(between, csv):
    months, years = ("".join(f"{first + n},{n}.5,1\n" for n in range(12)) for first in (200001, 2000))
    with pytest.raises(TdgError, match=f"row {14 + between.startswith(chr(10))}: a second table starts here"):
        understood(csv(f",ret,size\n{months}{between}{years}"), "ret", None)
