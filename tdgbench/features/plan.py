"""Which steps a data set's rows pass, and in which order. A new kind of feature is added here."""

from functools import partial

from tdgbench.core.data import Dataset
from tdgbench.core.method import Encoding
from tdgbench.features.calendar import Calendar, fit_calendar
from tdgbench.features.categories import Codes, Indicators, MeanLabels, fit_codes, fit_indicators, fit_mean_labels
from tdgbench.features.history.step import History, fit_history
from tdgbench.features.past import PastColumns, fit_past_columns, remove_past_columns
from tdgbench.features.scaling import Placeholder, Precision, Scales, fit_placeholder, fit_precision, fit_scales
from tdgbench.features.steps import Fitter, Step, WithoutColumns
from tdgbench.features.target import Classes, Limits, Standardised, fit_classes, fit_limits, fit_standardised
from tdgbench.features.thin_period import join_thin_period
from tdgbench.features.vectors import Centred, Embeddings, Scores, fit_centred, fit_embeddings, fit_scores
from tdgbench.features.wild_cells import WildInputs, fit_wild_inputs, mend_labels
from tdgbench.features.words import Words, fit_words, words_of

# By the names that a saved model gives them.
STEPS: dict[str, type[Step]] = {
    step.__name__: step
    for step in (
        *(PastColumns, WithoutColumns, Classes, Limits, Standardised, Calendar, History, Centred, Words, Scores),
        *(Placeholder, Codes, MeanLabels, Precision, WildInputs, Scales, Indicators, Embeddings),
    )
}


def fitters_for(dataset: Dataset, encoding: Encoding, reach: int = 1) -> list[Fitter]:
    """`reach` is that of the history, if the data set has any; 0 leaves it out."""
    fitters: list[Fitter] = []
    if reach and dataset.has_history:
        fitters.append(partial(fit_past_columns, reach=reach))
    else:
        fitters.append(remove_past_columns)
    if dataset.task.is_classification:
        fitters.append(fit_classes)
    else:
        fitters += [mend_labels, partial(fit_limits, given=dataset.limits)]
    fitters.append(partial(fit_calendar, allowed=dataset.calendar))
    if reach and dataset.has_history:
        fitters.append(partial(fit_history, reach=reach))
    elif not dataset.task.is_classification:
        fitters.append(fit_standardised)
    if dataset.periods and dataset.periods.every and (reach or not dataset.has_history):
        fitters.append(join_thin_period)
    fitters += [*_for_contents(dataset, encoding), fit_placeholder, fit_codes]
    if encoding == "native":
        return [*fitters, fit_mean_labels, fit_precision]
    if dataset.scaling != "none":
        fitters.append(fit_wild_inputs)
    fitters += [partial(fit_scales, scaling=dataset.scaling), fit_indicators]
    return [*fitters, fit_embeddings] if dataset.contents else fitters


def _for_contents(dataset: Dataset, encoding: Encoding) -> list[Fitter]:
    """Scores sum up all text and images; but a network reads a column that has vectors by those alone."""
    if not dataset.contents:
        return []
    scored = [column for column in dataset.contents if encoding == "native" or not column.has_vectors]
    texts = [column for column in scored if column.kind == "text"]
    names = [*(column.name for column in scored if column.has_vectors), *(words_of(column.name) for column in texts)]
    return [fit_centred, partial(fit_words, columns=texts), *[partial(fit_scores, names=names)] * bool(names)]
