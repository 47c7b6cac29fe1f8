"""Which steps a data set's rows pass, and in which order. A new kind of feature is added here."""

from functools import partial

from tdgbench.core.data import Dataset
from tdgbench.core.method import Encoding
from tdgbench.features.calendar import Calendar, fit_calendar
from tdgbench.features.categories import Codes, Indicators, fit_codes, fit_indicators
from tdgbench.features.history.step import History, fit_history
from tdgbench.features.scaling import Placeholder, Precision, Scales, fit_placeholder, fit_precision, fit_scales
from tdgbench.features.steps import Fitter, Step
from tdgbench.features.target import Classes, Limits, Standardised, fit_classes, fit_limits, fit_standardised
from tdgbench.features.thin_period import join_thin_period
from tdgbench.features.wild_cells import WildInputs, fit_wild_inputs, mend_labels

# By the names that a saved model gives them.
STEPS: dict[str, type[Step]] = {
    step.__name__: step
    for step in (
        *(Classes, Limits, Standardised, Calendar, History),
        *(Placeholder, Codes, Precision, WildInputs, Scales, Indicators),
    )
}


def fitters_for(dataset: Dataset, encoding: Encoding, reach: int = 1) -> list[Fitter]:
    """`reach` is that of the history, if the data set has any; 0 leaves it out."""
    fitters: list[Fitter] = [fit_classes] if dataset.task.is_classification else [mend_labels, fit_limits]
    fitters.append(partial(fit_calendar, allowed=dataset.calendar))
    if reach and dataset.has_history:
        fitters.append(partial(fit_history, reach=reach))
    elif not dataset.task.is_classification:
        fitters.append(fit_standardised)
    if dataset.periods and dataset.periods.every and (reach or not dataset.has_history):
        fitters.append(join_thin_period)
    fitters += [fit_placeholder, fit_codes]
    if encoding == "native":
        return [*fitters, fit_precision]
    if dataset.scaling != "none":
        fitters.append(fit_wild_inputs)
    return [*fitters, partial(fit_scales, scaling=dataset.scaling), fit_indicators]
