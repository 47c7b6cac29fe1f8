"""What a backtest advises where the evidence is thin, and what it keeps for the next one."""

from tdgbench import backtest
from tests.tables.samples import Line
from tests.tables.test_service import MONTHS, orders


class Counted(Line):
    name = "counted"

    def fit(self, sources, task):
        print(f"fitting {len(sources)}")
        super().fit(sources, task)


class Forgetful(Counted):
    name = "forgetful"

    def import_state(self, state, task):
        super().import_state(state, task)
        self.weights = 0 * self.weights


def test_with_one_more_period_only_the_new_origin_is_fitted(tmp_path, quick, capsys):
    def run(last, out, method=Counted):
        table = orders(0, 9)[: 200 * last]
        result = backtest(table, target="y", methods=[method], out=tmp_path / out, **MONTHS)
        return [int(line[8:]) for line in capsys.readouterr().out.splitlines()], str(result)

    assert run(8, "a")[0] == [4, 5, 6, 7]
    (fitted, report), fresh = run(9, "a"), run(9, "b")[1]
    assert fitted == [8] and report.partition("Table 1")[0] == fresh.partition("Table 1")[0]
    assert "What drives it: x." in report
    run(8, "c", Forgetful)
    assert set(run(9, "c", Forgetful)[0]) == {5, 6, 7, 8}


def test_useless_inputs_give_nothing_worth_deploying(tmp_path, quick):
    result = backtest(orders(slope=0), target="y", methods="constant,linear,trend-trees", out=tmp_path, **MONTHS)
    assert result.recommended == "constant" and "No model here is worth deploying" in str(result)
    assert "--method constant" in str(result)
