"""Does a saved method predict as the fitted one did? If not, its author is told what was lost, and how to keep it."""

import json
from collections.abc import Iterator

import numpy as np
import safetensors.numpy

from tdgbench.core.data import Domain, Task
from tdgbench.core.fitting import checked_prediction
from tdgbench.core.method import Method, State
from tdgbench.errors import TdgError

GENERAL_CURE = "Return all that `predict` needs from `export_state`, and set it again in `import_state`."
NETWORK_CURE = (
    "A NetworkMethod saves the parameters and buffers of the network that `build` returns, and nothing else. So call "
    '`network.register_buffer("name", torch.zeros(shape))` in `build`, and fill it in `train` with '
    "`self.network.name.copy_(value)`. Or extend `export_state` and `import_state`."
)


def json_number(value: object) -> object:
    """For `json.dumps(default=)`: a state's values may hold NumPy's numbers."""
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"JSON cannot hold {type(value).__name__}")


def require_whole_state(fitted: Method, blank: Method, task: Task, rows: Domain, tolerance: float = 0.0) -> None:
    """`blank` is a new instance, which is given the state of `fitted` as a file would return it."""
    state = fitted.export_state()
    arrays = safetensors.numpy.save({name: np.require(array, requirements="C") for name, array in state.arrays.items()})
    expected, blank.source_times = checked_prediction(fitted, rows, task), list(fitted.source_times)
    try:
        values = json.loads(json.dumps(state.values, default=json_number))
        blank.import_state(State(safetensors.numpy.load(arrays), values), task)
        if np.allclose(checked_prediction(blank, rows, task), expected, tolerance, tolerance):
            return
        fault = "the loaded model predicts otherwise"
    except Exception as error:
        fault = f"the loaded model fails ({type(error).__name__}: {' '.join(str(error).split())})"
    is_network = hasattr(getattr(fitted, "network", None), "named_buffers")
    lost = [*_lost(fitted, blank, "self")]
    lost += _lost(vars(fitted)["network"], getattr(blank, "network", blank), "self.network") if is_network else []
    cause = f", and has lost {', '.join(lost)}" * bool(lost)
    raise TdgError(f"{fault}{cause}. {NETWORK_CURE if is_network else GENERAL_CURE}")


def _lost(fitted: object, loaded: object, owner: str) -> Iterator[str]:
    """The attributes that loading left out, or left at another number."""
    for name, value in vars(fitted).items():
        is_plain = isinstance(value, int | float | str | list | tuple) or hasattr(value, "shape")
        if name not in vars(loaded) or (is_plain and name != "training" and repr(value) != repr(vars(loaded)[name])):
            yield f"{owner}.{name}"
