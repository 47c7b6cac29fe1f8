import numpy as np
import pytest

import tdgbench
from tdgbench import State

BUILT_IN = [method for method in tdgbench.list().methods if not method.lack]


@pytest.mark.slow
@pytest.mark.parametrize("method", BUILT_IN, ids=lambda method: method.name)
def test_every_built_in_method_keeps_the_contract_and_can_be_saved(method):
    lengths = [s.name for s in method.settings if s.type == "int" and s.space and s.space.kind == "around"]
    contract = tdgbench.check_method(method.name, settings=dict.fromkeys(lengths, 6))
    assert contract.passed, str(contract)
    assert {finding.outcome for finding in contract.findings if finding.check == "saving and loading"} == {"passed"}


class Sound(tdgbench.Method):
    tasks = ("classification",)

    def fit(self, sources, task):
        self.weight = np.random.default_rng(self.seed).random()

    def predict(self, x, time):
        first = 1 / (1 + np.exp(-self.weight * x[:, 0]))
        return np.column_stack([first, 1 - first, 0 * first])


def unseeded(self, sources, task):
    self.weight = np.random.default_rng().random()


def centring_in_place(self, sources, task):
    sources[0].x[:] -= 1
    Sound.fit(self, sources, task)


def counting_classes(self, sources, task):
    Sound.fit(self, sources, task)
    self.share = 1 / int((sources[-1].y == 1).sum())


def indexing_by_time(self, sources, task):
    Sound.fit(self, sources, task)
    self.newest = sources[int(sources[-1].time)]


def advancing(self, x, time):
    self.weight += 1e-5 * (time != 5)
    return Sound.predict(self, x, time)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parts", "check"),
    [
        ({"predict": lambda self, x, time: x[:, :3]}, "shapes and probabilities"),
        ({"predict": lambda self, x, time: x[:, 0]}, "shapes and probabilities"),
        ({"fit": unseeded}, "same seed, same result"),
        ({"fit": centring_in_place}, "inputs left unchanged"),
        ({"predict": lambda self, x, time: Sound.predict(self, x - x.mean(), time)}, "independent of other rows"),
        ({"predict": advancing}, "independent of earlier calls"),
        ({"fit": indexing_by_time}, "uneven times"),
        ({"fit": counting_classes}, "a missing class"),
        (
            {"export_state": lambda self: State(), "import_state": lambda self, *_: setattr(self, "weight", 2)},
            "saving and loading",
        ),
    ],
)
def test_each_check_catches_its_own_fault(parts, check):
    contract = tdgbench.check_method(type("Faulty", (Sound,), {"name": "faulty", **parts}))
    assert [finding.check for finding in contract.findings if finding.outcome == "failed"] == [check]
