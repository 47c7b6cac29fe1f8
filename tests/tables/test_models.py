import hashlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tdgbench import Method, TdgError
from tdgbench.catalog.registry import Registry
from tdgbench.deploy import fit, load_model, predict
from tdgbench.deploy.trained import one_method
from tdgbench.store.models import file_bytes, read_model
from tests.tables.samples import Line, rising, shop

FIXTURES = Path(__file__).parents[1] / "fixtures"
NEW = pd.DataFrame({"year": [2023, 2021, 2023], "x": [0, 1, 2], "region": ["south", "NORTH", "south"]}, [7, 8, 9])
PLUGIN = """
import numpy as np, tdgbench

class Mine(tdgbench.Method):
    name = "mine"

    def fit(self, sources, task):
        self.level = sources[-1].y.mean()

    def predict(self, x, time):
        return np.full(len(x), self.level)

    def export_state(self):
        return tdgbench.State(values={"level": self.level})

    def import_state(self, state, task):
        self.level = state.values["level"]
"""


@pytest.fixture(scope="module")
def model():
    return fit(rising(), time="year", target="sales", method=Line)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.tdg")
    return tmp_path / "model.tdg"


def written(path, text):
    path.write_text(text)
    return path


def test_rows_are_scored_at_their_own_times_in_their_order_and_units(model):
    result = predict(model, NEW)
    assert result.index.tolist() == [7, 8, 9]
    assert result.period.tolist() == ["2023", "2021", "2023"]
    assert result.prediction.tolist() == pytest.approx([8e6, 7.5e6, 10e6], rel=1e-3)


def test_the_method_is_called_once_for_each_period(model, monkeypatch):
    calls = []
    monkeypatch.setattr(
        type(model.trained.method), "predict", lambda self, x, time: calls.append(len(x)) or np.zeros(len(x))
    )
    predict(model, NEW)
    assert calls == [1, 2]


def test_gaps_and_unseen_categories_cost_no_row(model, tmp_path, capsys):
    new = written(
        tmp_path / "new.csv", "Region,extra,X,Year\nwest,a,1,2021\nsouth,b,,2021\nsouth,c,1,\nsouth,d,1,2090\n"
    )
    predict(model, new, out=tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").prediction.notna().tolist() == [True, True, False, True]
    said = capsys.readouterr().err
    assert "has not seen, in 1 row: 'west'" in said
    assert "1 row with no time, and so no prediction (row 4)" in said
    assert "further from the training data than that data is long (row 5)" in said


def test_classes_come_back_by_name_with_probabilities_and_stay_text_in_a_spreadsheet(tmp_path):
    table = rising().assign(sales=lambda t: np.where(t.x > 0, "=HIGH()", "Low"))
    model = fit(table, time="year", target="sales", method=Line, known="x")
    result = predict(model, NEW.assign(x=[-2, 2, 2], year=2021), out=tmp_path / "out.csv")
    assert model.classes == ("=HIGH()", "Low")
    assert result.prediction.tolist() == ["Low", "=HIGH()", "=HIGH()"]
    assert result["probability_Low"].tolist() == pytest.approx([1, 0, 0], abs=0.05)
    assert pd.read_csv(tmp_path / "out.csv").prediction.tolist() == ["Low", "'=HIGH()", "'=HIGH()"]


def test_with_row_order_new_rows_belong_to_the_next_period():
    model = fit(rising(), target="sales", drop="year", domains=6, method=Line)
    result = predict(model, NEW)
    assert result.period.tolist() == ["from 241"] * 3
    assert result.prediction.tolist() == pytest.approx([6e6, 7.5e6, 8e6], rel=1e-3)


def test_a_table_of_time_and_target_alone_predicts_from_a_file_of_one_column(tmp_path):
    table = pd.DataFrame({"t": range(20), "y": np.arange(20) * 1.5})
    model = fit(table, time="t", target="y", method=Line, domains=20, entity="none")
    assert predict(model, written(tmp_path / "new.csv", "t\n20\n22\n")).prediction.tolist() == pytest.approx([30, 33])


def test_a_short_new_file_is_read_as_the_training_file_was(tmp_path):
    table = (
        shop().assign(temp=lambda t: t.temp.mask(t.index == 3, -200), y=lambda t: t.price + 0.5).drop(columns="sold")
    )
    table.to_csv(tmp_path / "old.csv", index=False, sep=";", decimal=",", date_format="%d/%m/%Y")
    options = {"time": "date", "target": "y", "every": "month", "na_values": -200, "drop": "city", "known": "price"}
    fit(tmp_path / "old.csv", **options, method=Line, out=tmp_path / "model")
    model = load_model(tmp_path / "model", method=Line)

    def scored(text, **options):
        result = predict(model, written(tmp_path / "new.csv", text), **options)
        return result.period[0], pytest.approx(result.prediction[0], abs=0.02)

    assert scored("date;temp;price\n01/07/2020;-200;1.234\n") == ("2020-07", 1234.5)
    assert scored("date;temp;price\n01/07/2020;1;1,234\n") == ("2020-07", 1.734)
    assert scored("date,temp,price\n2020-01-07,1,1.234\n") == ("2020-01", 1.734)
    assert scored("date;temp;price\n44013;0.5;1.234\n") == ("2020-07", 1.734)
    assert scored("date;temp;price\n01/07/2020;1;1,234\n", date_order="mdy", decimal=".") == ("2020-01", 1234.5)


def test_an_order_that_the_training_dates_left_open_is_not_guessed_later():
    model = fit(rising().assign(year=lambda t: "01/01/" + t.year.astype(str)), time="year", target="sales", method=Line)
    with pytest.raises(TdgError, match="--date-order"):
        predict(model, NEW.assign(year="01/02/2021"))


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (NEW.drop(columns="x"), "lacks 'x', which the model needs"),
        (NEW.assign(x=["1", "two", "3"]), "column 'x', row 2: 'two' is not a number"),
        (NEW.assign(x="5 kg"), "has another unit"),
        (NEW.assign(year=[2021, 7, 2021]), "column 'year', row 2: '7' is not a date"),
    ],
)
def test_bad_new_rows_are_refused(model, new, message):
    with pytest.raises(TdgError, match=message):
        predict(model, new)


@pytest.mark.slow
def test_models_loaded_in_a_new_process_predict_exactly_as_before(tmp_path):
    table, before = shop(120, step=1), {}
    table.to_csv(tmp_path / "shop.csv", index=False)
    few_steps = {"steps": 10, "pretrain_steps": 10}
    for name, target in (("constant", "temp"), ("boosted-trees", "sold"), ("offline", "temp"), ("ctot-sde", "sold")):
        settings = {key: value for key, value in few_steps.items() if key in _setting_names(name)}
        model = fit(
            table, time="date", every="month", target=target, method=name, settings=settings, out=tmp_path / name
        )
        before[name] = predict(model, table).iloc[:, 2:].to_numpy().tolist()
    script = (
        "import json, sys; from tdgbench.deploy import predict;"
        "print(json.dumps({m: predict(m, 'shop.csv').iloc[:, 2:].to_numpy().tolist() for m in sys.argv[1:]}))"
    )
    after = subprocess.run([sys.executable, "-c", script, *before], cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(after.stdout) == before


def _setting_names(method):
    return [setting.name for setting in one_method(method, Registry()).settings]


def test_a_model_of_the_first_format_still_predicts_the_same():
    expected = pd.read_csv(FIXTURES / "model-v1.csv", dtype={"period": str}, keep_default_na=False)
    result = predict(FIXTURES / "model-v1.tdg", FIXTURES / "model-v1-rows.csv")
    pd.testing.assert_frame_equal(result, expected, check_dtype=False)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda content: content[:-9], "is damaged .its checksum does not match"),
        (lambda content: content[:20], "is damaged"),
        (lambda content: content.replace(b"north", b"North"), "is damaged"),
        (lambda content: content.replace(b"model 4", b"model 5", 1), "has format 5.*upgrade tdgbench"),
        (lambda content: b"tdgbench-model 1 %s\nx" % hashlib.sha256(b"x").hexdigest().encode(), "is damaged"),
        (lambda content: b"year,x\n", "is not a tdgbench model"),
        (lambda content: b"", "is not a tdgbench model"),
    ],
)
def test_a_damaged_model_gets_one_line(saved, harm, message):
    saved.write_bytes(harm(saved.read_bytes()))
    with pytest.raises(TdgError, match=message):
        load_model(saved, method=Line)


def test_a_model_with_a_part_missing_is_damaged(saved):
    description, arrays, _ = read_model(saved)
    del arrays[dict(description["fits"][0]["steps"])["Scales"]["fill"]]
    saved.write_bytes(file_bytes("model", description, arrays))
    with pytest.raises(TdgError, match="is damaged"):
        load_model(saved, method=Line)


def test_opening_a_model_imports_nothing_that_it_names(saved, tmp_path, monkeypatch):
    written(tmp_path / "bystander.py", "")
    monkeypatch.syspath_prepend(tmp_path)
    description, arrays, _ = read_model(saved)
    saved.write_bytes(file_bytes("model", description | {"method": "bystander"}, arrays))
    with pytest.raises(TdgError, match="needs the method 'bystander'"):
        load_model(saved)
    assert "bystander" not in sys.modules


def test_a_plug_ins_model_needs_the_plug_in_again(tmp_path):
    plugin, path = written(tmp_path / "mine.py", PLUGIN), tmp_path / "model"
    model = fit(rising(), time="year", target="sales", method="mine", plugins=plugin, out=path)
    with pytest.raises(TdgError, match="--plugin"):
        predict(path, NEW)
    assert predict(path, NEW, plugins=plugin).equals(predict(model, NEW))


class Failing(Method):
    name = "failing"

    def fit(self, sources, task):
        raise ValueError("trained")

    def predict(self, x, time):
        return x


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": Failing, "out": "model"}, "'failing' cannot be saved"),
        ({"method": Failing}, r"failing failed to fit: ValueError: trained \(.*test_models.py, line"),
        ({"method": "baselines"}, "a model has one method"),
        ({"method": type("Few", (Line,), {"name": "few", "min_sources": 9})}, "needs at least 9 source domains"),
        ({"method": Line, "settings": {"depth": 3}}, "unknown setting 'depth'"),
        ({"method": Line, "seed": -1}, "the seed must be"),
        ({"method": Line, "device": "gpu"}, "unknown device"),
        ({"method": Line, "out": "."}, "is a folder"),
    ],
)
def test_a_fit_that_cannot_work_gets_one_line(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TdgError, match=message):
        fit(rising(), time="year", target="sales", **options)
    assert not list(tmp_path.iterdir())


def test_no_input_is_overwritten(saved, tmp_path):
    data = written(tmp_path / "data.csv", rising().to_csv(index=False))
    (tmp_path / "link.csv").symlink_to(data)
    before = data.read_bytes(), saved.read_bytes()
    for attempt in (
        lambda: fit(data, time="year", target="sales", method=Line, out=data),
        lambda: predict(saved, tmp_path / "link.csv", out=data),
        lambda: predict(saved, data, out=saved),
    ):
        with pytest.raises(TdgError, match="would overwrite the input"):
            attempt()
    assert (data.read_bytes(), saved.read_bytes()) == before


def test_importing_the_package_loads_no_heavy_library():
    heavy = ("torch", "sklearn", "matplotlib", "scipy", "pyarrow.parquet", "openpyxl")
    script = f"import sys, tdgbench.deploy; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
