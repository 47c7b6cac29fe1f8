import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import TdgError, fit, predict
from tdgbench.core.periods import EVERY, Periods
from tdgbench.core.table_spec import ColumnSpec, Format, TableSpec
from tdgbench.reading.files import read_table
from tdgbench.reading.times import infer_times
from tdgbench.tables.periods import periods_of, with_periods
from tests.tables.samples import shop, understood, uses
from tests.toys import make_split


def times(columns, date_order="", calendar=True):
    frame = pd.DataFrame(columns if isinstance(columns, dict) else {"when": columns})
    table = replace(read_table(frame, []), spec=TableSpec(date_order=date_order))
    found = infer_times(table, [ColumnSpec(name, "time") for name in frame], calendar)
    if not TableSpec(columns=found.columns).is_dated:
        return found.values.tolist()
    return [str(moment).removesuffix(" 00:00:00") for moment in pd.to_datetime(found.values, unit="s")]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((cell, "2024-01-31") for cell in ("2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.2024")),
        *((cell, "2024-01-31") for cell in ("31 Jan 2024", "31-JAN-24", "31JAN2024", "January 31st, 2024", "1/31/24")),
        *((cell, "2024-01-31") for cell in ("31. Januar 2024", "31 de enero de 2024", "2024年1月31日", "20240131")),
        *((cell, "2024-01-31") for cell in (20240131, 45322, 1706659200, 1706659200000, "Wednesday, 31 jan 2024")),
        *((cell, "2024-04-01") for cell in ("2024-04", "04/2024", "04.2024", "Apr 2024", "Apr-24", 202404)),
        *((cell, "2024-04-01") for cell in ("2024Q2", "Q2 2024", "2024-W14", "2024M04", pd.Period("2024-04"))),
        (2024, "2024-01-01"),
        ("1.2.2024", "2024-02-01"),
        *(
            (cell, "2024-01-31 18:30:00")
            for cell in (
                "2024-01-31T18:30:00Z",
                "2024-01-31 18:30:00.000+01:00",
                "1/31/2024 6:30 PM",
                "31/01/2024 18.30.00",
                "Wed, 31 Jan 2024 18:30:00 GMT",
                "Wed Jan 31 18:30:00 CET 2024",
                "20240131T183000",
                202401311830,
                45322 + 18.5 / 24,
            )
        ),
        ("1/31/2024 12:05 a.m.", "2024-01-31 00:05:00"),
    ],
)
def test_a_date_is_read_in_any_usual_spelling(cell, expected):
    assert times([cell]) == [expected]


@given(
    st.lists(st.dates(pd.Timestamp("1970").date(), pd.Timestamp("2060").date()), min_size=1, max_size=5),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m-%d-%y", "%y-%m-%d", "%Y.%m.%d", "%d %b %y"]),
)
def test_dates_are_read_rightly_or_not_at_all(days, layout):
    cells, order = [day.strftime(layout) for day in days], re.sub("[^dmy]", "", layout.lower().replace("b", "m"))
    assert times(cells, order) == [str(day) for day in days]
    if "%y-" not in layout:  # a few scattered dates with a short year first may look like any others
        try:
            found = times(cells)
        except TdgError as error:
            assert f"--date-order {order}" in str(error)
        else:
            assert found == [str(day) for day in days]


def test_one_row_settles_the_order_for_the_whole_column():
    assert times(["01/02/2020", "13/02/2020"]) == ["2020-02-01", "2020-02-13"]
    assert times(["01/02/2020", "02/13/2020"]) == ["2020-01-02", "2020-02-13"]
    assert times(["02/01/20", "31/01/20"]) == ["2020-01-02", "2020-01-31"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2020", "01/02/2020"], "column 'when', row 2: '01/02/2020' can be read as more than one date"),
        (["01/02/2020"], "give --date-order dmy or --date-order mdy"),
        (["20-01-02", "20-01-31"], "--date-order dmy or --date-order ymd"),
        (["2020-01-01", "2020-02-30"], "row 2: '2020-02-30' is not a date"),
        (["13/01/2020", "14/01/2020", "01/15/2020"], "row 3: '01/15/2020' is not a date like the others"),
        (["2020-01-01", "2020-01-02 25:00"], "row 2"),
        ([*range(20200101, 20200120), 20200231], "row 20: '20200231' is not a date"),
        (["soon", "later"], "row 1: 'soon' is neither a date nor a number"),
        ([1, 2, 3], "--every needs dates"),
        ([None, "NA"], "has no values"),
        ([f"2020-0{n}-01" for n in (1, 2, 3)] + [f"1{n}/01/2020" for n in (3, 4, 5)], "may have swapped"),
        ({"year": [2021], "month": [2], "day": [30]}, "column 'day', row 1: '30' makes no date"),
        ({"year": [2021, 2021], "week": [52, 53]}, "column 'week', row 2: '53' is no ISO week of its year"),
        (["2020-01-01 10:00+01:00", "2020-01-01 11:00+61:00"], "row 2"),
        ({"a": [2021], "b": [30], "c": [1]}, "column 'b', row 1: '30' cannot be the month"),
        ({"a": ["2020-01-01"], "b": ["2020-01-01"], "year": [2020]}, "cannot make one time"),
    ],
)
def test_a_doubtful_time_is_refused_with_its_row(cells, message):
    with pytest.raises(TdgError, match=re.escape(message)):
        times(cells)


@pytest.mark.parametrize(
    "columns",
    [
        {"dteday": ["2024-01-31"], "hr": [18.5]},
        {"Date": ["31/01/2024"], "Time": ["18.30.00"]},
        {"clock": ["6:30 pm"], "day": [pd.Timestamp("2024-01-31")]},
        {"day": [20240131], "departure": [1830]},
        {"day": ["2024-01-31"], "time": pd.to_timedelta(["18:30:00"])},
        {"day": [45322], "time": [18.5 / 24]},
        {"day": ["2024-01-31"], "time": [pd.Timestamp("1899-12-30 18:30")]},
        {"V1": [2024], "V2": [1], "V3": [31], "V4": [18], "V5": [30]},
        {"Hour": [18], "Minute": [30], "DayOfMonth": [31], "month": ["JAN"], "sale_year": [2024]},
        {"year": [2024], "doy": [31], "hour": [18.5]},
    ],
)
def test_several_columns_make_one_time(columns):
    assert times(columns) == ["2024-01-31 18:30:00"]


def test_quarters_and_counted_years_make_a_time():
    assert times({"year": [2024], "quarter": ["Q2"]}) == ["2024-04-01"]
    assert times({"yr": [0, 1], "mnth": [7, 1]}, calendar=False) == [0.5, 1.0]


def test_a_plain_number_is_not_taken_for_a_date_unless_dates_are_asked_for():
    assert times({"odometer": [45322, 45400]}, calendar=False) == [45322, 45400]
    assert times({"order date": [45322]}, calendar=False) == ["2024-01-31"]


@pytest.mark.parametrize(
    ("every", "label", "middle"),
    [
        ("day", "2024-02-29", "2024-02-29 12:00"),
        ("week", "week of 2024-02-26", "2024-02-29 12:00"),
        ("month", "2024-02", "2024-02-15 12:00"),
        ("quarter", "2024-Q1", "2024-02-15 12:00"),
        ("year", "2024", "2024-07-02"),
    ],
)
def test_a_period_has_a_label_and_stands_at_its_middle(every, label, middle):
    periods = Periods(every)
    number = periods.numbers(np.array([pd.Timestamp("2024-02-29 23:59:59").timestamp()]))[0]
    assert periods.label(number) == label
    assert periods.middle(number) == pd.Timestamp(middle).timestamp()


@given(st.integers(-(10**9), 4 * 10**9), st.sampled_from([*map(Periods, EVERY), Periods(edges=(0, 1e8, 4e8))]))
def test_every_time_lies_inside_its_period(time, periods):
    number = periods.numbers(np.array([float(time)]))[0]
    assert periods.start(number) <= time < periods.start(number + 1)


def test_domains_have_equal_rows_and_keep_ties_together():
    assert [period.rows for period in understood(shop(), time=None, domains=4).summary.periods] == [10] * 4
    tied = understood(shop().assign(wave=[1] * 25 + list(range(2, 17))), time="wave", domains=4).summary
    assert [period.rows for period in tied.periods] == [30, 10]
    assert "made 2 periods and not 4" in str(tied.notes[0])


def test_with_no_option_the_longest_unit_that_gives_eight_periods_is_chosen():
    def cut(kind, values):
        return periods_of(with_periods(TableSpec(columns=(ColumnSpec("when", "time", kind),)), values), values)

    assert cut("date", np.arange(400) * 86_400.0).every == "month"
    assert cut("date", np.arange(100) * 86_400.0).every == "week"
    assert cut("date", np.arange(20) * 86_400.0).every == ""
    assert len(cut("number", np.arange(100.0)).edges) == 11


def test_a_made_up_date_far_from_the_rest_draws_a_warning():
    table = shop()
    table.loc[7, "date"] = pd.Timestamp("1900-01-01")
    assert "from 1900-01 to 2020-06; look for a wrong" in understood(table, every="month").warnings[0]


def test_empty_periods_are_skipped_and_leave_a_gap_in_time():
    table = shop()
    found = understood(table[table.date.dt.month != 3], every="month")
    assert "skipped 1 period with no rows (the first is 2020-03)" in found.notes
    assert np.diff([domain.time for domain in found.dataset.domains])[1] == 60.5 * 86_400


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": "year"}, "covers 1 year, but at least 2 periods are needed; give --every a shorter period"),
        ({"every": "monthly"}, "did you mean 'month'"),
        ({"every": "month", "domains": 3}, "not both"),
        ({"domains": 1}, "--domains must be between 2 and"),
        ({"every": "month", "time": None}, "no --time is given"),
    ],
)
def test_a_bad_cut_is_refused(options, message):
    with pytest.raises(TdgError, match=message):
        understood(shop(), **options)


def test_the_hour_of_day_is_an_input_but_the_time_is_not():
    table = pd.DataFrame({"day": np.repeat(["2020-01-01", "2020-01-02", "2020-01-03"], 24), "hr": [*range(24)] * 3})
    table["y"] = np.arange(72) % 7 * 1.5
    found = understood(table, "y", "day,hr", every="day", na_values="5")
    problem = make_split(found.dataset, 2, [], "native").problems[0]
    assert problem.sources[1].x.tolist() == [[hour] for hour in range(24)]
    assert problem.task.categorical == (0,)
    assert "hour of day" not in uses(understood(table, "y", "day,hr", drop="hour of day"))


def test_a_cycle_is_an_input_only_if_the_table_shows_it_twice():
    def cycles(step):
        return tuple(name for name, use in uses(understood(shop(step=step))).items() if use == "from the time")

    assert (cycles(1), cycles(7), cycles(30)) == (("day of week",), ("day of month",), ("time of year",))


@pytest.mark.parametrize("digits", [2, 3, 4, 12])
@pytest.mark.parametrize("middle", [0, 0.5])
def test_decimal_years_fall_in_their_months(digits, middle):
    years = (2000 + (np.arange(187) + middle) / 12).round(digits)
    months = pd.period_range("2000-01", periods=187, freq="M").astype(str).tolist()
    assert [moment[:7] for moment in times(years)] == [moment[:7] for moment in times(years.astype(str))] == months


@pytest.mark.parametrize("digits", [3, 4, 12])
def test_decimal_years_fall_on_their_days_in_a_leap_year_too(digits):
    days = pd.date_range("2023-12-01", "2025-01-31")
    years = days.year + (days.day_of_year - 1) / (365 + days.is_leap_year)
    assert times(years.to_numpy().round(digits)) == days.strftime("%Y-%m-%d").tolist()


def test_a_new_decimal_year_is_not_taken_for_a_year_and_a_month():
    table = pd.DataFrame({"date": (2020 + np.arange(36) / 12).round(2), "y": np.arange(36) * 1.5})
    model = fit(table, time="date", target="y", every="month", method="constant")
    assert predict(model, pd.DataFrame({"date": ["2023.08"]})).period.tolist() == ["2023-02"]


@pytest.mark.parametrize("spell", [float, str, lambda month: str(float(month)), lambda month: month.replace(".", ",")])
def test_a_year_point_month_is_that_month_though_october_has_lost_its_zero(spell):
    months = pd.period_range("2020-01", periods=48, freq="M")
    cells = [spell(month) for month in months.strftime("%Y.%m")]
    assert times(cells) == times(cells, calendar=False) == months.strftime("%Y-%m-01").tolist()


def test_a_model_of_years_point_months_takes_a_lone_october(tmp_path):
    pd.DataFrame({"date": 2020 + np.arange(1, 13) / 100, "y": np.arange(12) * 1.5}).to_excel(tmp_path / "t.xlsx")
    model = fit(tmp_path / "t.xlsx", time="date", target="y", every="month", method="constant")
    assert [predict(model, {"date": cell}).period[0] for cell in (2021.1, "2021.1", "2021-10-05")] == ["2021-10"] * 3


def test_months_with_no_zero_are_read_from_text_that_tells_october_from_january():
    cells = [f"{year}.{month}" for year in (2020, 2021) for month in range(1, 13)]
    assert times(cells) == pd.date_range("2020-01-01", periods=24, freq="MS").strftime("%Y-%m-%d").tolist()


@pytest.mark.parametrize("spell", [float, lambda cell: str(float(cell))])
@pytest.mark.parametrize("parts", [4, 12])
def test_numbers_that_may_be_quarters_or_months_with_no_zero_are_asked_about(parts, spell):
    cells = [spell(f"{year}.{part}") for year in (2020, 2021) for part in range(1, parts + 1)]
    with pytest.raises(TdgError, match=r"'2020\.2' may be a year with a month, a quarter or a fraction"):
        times(cells)


def test_us_weeks_follow_each_other_through_a_week_53():
    weeks = {"year": [2014] * 9 + [2015] * 8, "week": [*range(45, 54), *range(1, 9)]}
    assert times(weeks) == pd.date_range("2014-11-03", periods=17, freq="7D").strftime("%Y-%m-%d").tolist()


def test_weeks_from_the_first_sunday_stay_apart_in_a_year_that_starts_on_a_monday():
    mondays = pd.date_range("2023-12-04", periods=9, freq="7D")
    weeks = {"year": mondays.year, "week": mondays.strftime("%U").astype(int)}
    assert times(weeks) == mondays.strftime("%Y-%m-%d").tolist()


@pytest.mark.parametrize("kind", ["own", "dateutil", "arrow"])
def test_a_frame_of_one_winter_keeps_its_zone_for_the_summer(kind):
    if kind == "dateutil" and pd.__version__ < "3":
        pytest.skip("pandas 2 cannot use every dateutil's zones")
    zone = "dateutil/Europe/Berlin" if kind == "dateutil" else "Europe/Berlin"
    table = pd.DataFrame({"date": pd.date_range("2023-01-01", periods=40, tz=zone), "y": np.arange(40) * 1.5})
    if kind == "arrow":
        table = table.astype({"date": "timestamp[us, tz=Europe/Berlin][pyarrow]"})
    model = fit(table, time="date", target="y", every="month", method="constant")
    assert predict(model, {"date": "2023-06-30T22:30:00Z"}).period.tolist() == ["2023-07"]


def test_a_declared_kind_is_kept_while_the_others_are_guessed():
    table = read_table(pd.DataFrame({"a": [2024], "b": [3]}), [])
    for kind, expected in (("", "2024-03-01"), ("quarter", "2024-07-01"), ("week", "2024-01-15")):
        found = infer_times(table, [ColumnSpec("a", "time"), ColumnSpec("b", "time", kind)], True)
        assert found.values.tolist() == [pd.Timestamp(expected).timestamp()]


@pytest.mark.parametrize(
    ("kind", "style", "message"), [("week", "isoo", "did you mean 'iso'"), ("month", "years", "style cannot be")]
)
def test_a_style_that_a_spec_has_wrong_is_refused(kind, style, message):
    columns = (ColumnSpec("a", "time", "year"), ColumnSpec("b", "time", kind, Format(style)))
    with pytest.raises(TdgError, match=message):
        understood(shop().assign(a=2024, b=3), time=None, spec=TableSpec(columns=columns))
