import numpy as np

from tdgbench.core.stages import Stages


def draw():
    sum(range(100_000))
    return {"draw": np.random.rand(1)}


def outcome(folder, inputs="a", seed=0, code="v1"):
    stages = Stages(folder, code)
    return stages, stages.result("stage", inputs, draw, seed, "cpu")["draw"][0], np.random.rand()


def test_a_hit_gives_the_same_result_the_same_later_draws_and_the_full_cost(tmp_path):
    (missed, *first), (hit, *second) = outcome(tmp_path), outcome(tmp_path)
    assert first == second
    assert hit.cpu_seconds == missed.cpu_seconds
    assert missed.saved[1] == 0
    assert hit.saved[1] == missed.cpu_seconds["stage"]


def test_other_inputs_seeds_or_code_are_not_served_from_the_cache(tmp_path):
    for change in [{}, {"inputs": np.ones(3)}, {"seed": 1}, {"code": "v2"}]:
        assert not outcome(tmp_path, **change)[0].saved.any()


def test_a_damaged_entry_is_computed_again(tmp_path):
    _, *first = outcome(tmp_path)
    [entry] = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:100])
    assert list(outcome(tmp_path)[1:]) == first
