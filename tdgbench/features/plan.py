"""Which steps a data set's rows pass, and in which order. A new kind of feature is added here."""

from functools import partial

from tdgbench.core.data import Dataset
from tdgbench.core.method import Encoding
from tdgbench.features.calendar import Calendar, fit_calendar
from tdgbench.features.categories import Codes, Indicators, fit_codes, fit_indicators
from tdgbench.features.scaling import Placeholder, Precision, Scales, fit_placeholder, fit_precision, fit_scales
from tdgbench.features.steps import Fitter, Step
from tdgbench.features.target import Classes, Standardised, fit_target
from tdgbench.features.wild_cells import WildInputs, fit_wild_inputs, mend_labels

# By the names that a saved model gives them.
STEPS: dict[str, type[Step]] = {
    step.__name__: step
    for step in (Calendar, Classes, Standardised, Placeholder, Codes, Precision, WildInputs, Scales, Indicators)
}


def fitters_for(dataset: Dataset, encoding: Encoding) -> list[Fitter]:
    fitters: list[Fitter] = [mend_labels, partial(fit_calendar, allowed=dataset.calendar), fit_target]
    fitters += [fit_placeholder, fit_codes]
    if encoding == "native":
        return [*fitters, fit_precision]
    if dataset.scaling != "none":
        fitters.append(fit_wild_inputs)
    return [*fitters, partial(fit_scales, scaling=dataset.scaling), fit_indicators]
