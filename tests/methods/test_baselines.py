import numpy as np
import pytest

from tdgbench import Domain, TdgError
from tdgbench.methods.inc_finetune import IncFinetune
from tdgbench.methods.last_domain import LastDomain
from tdgbench.methods.offline import Offline
from tests.toys import ONE_VALUE, TWO_CLASSES, error, fitted, rising_line, rotating_blobs

[PLAIN] = rotating_blobs([0])
OPPOSITE = Domain(PLAIN.x, 1 - PLAIN.y, 1.0)


def test_offline_weighs_every_row_alike():
    larger = Domain(np.tile(PLAIN.x, (3, 1)), np.tile(PLAIN.y, 3), 0.0)
    model = fitted(Offline, [larger, OPPOSITE], TWO_CLASSES, steps=150, batch_size=320)
    assert model.predict(PLAIN.x, 2.0)[np.arange(80), PLAIN.y].mean() == pytest.approx(0.75, abs=0.01)


def test_last_domain_learns_the_last_source_and_ignores_the_others():
    first, second = (fitted(LastDomain, [old, OPPOSITE], TWO_CLASSES, steps=60) for old in (PLAIN, OPPOSITE))
    assert error(first, OPPOSITE) == 0
    assert np.array_equal(first.predict(PLAIN.x, 2.0), second.predict(PLAIN.x, 2.0))


@pytest.mark.parametrize(("factor", "followed"), [(1.0, OPPOSITE), (0.001, PLAIN)])
def test_inc_finetune_carries_its_weights_and_follows_the_later_source_at_its_rate(factor, followed):
    model = fitted(IncFinetune, [PLAIN, OPPOSITE], TWO_CLASSES, steps=300, learning_rate=0.02, finetune_factor=factor)
    assert error(model, followed) == 0


def test_diverging_training_is_an_error_not_a_score():
    with pytest.raises(TdgError, match="lower learning rate"):
        fitted(Offline, rising_line(), ONE_VALUE, steps=50, learning_rate=1e30)
