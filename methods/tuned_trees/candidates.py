"""The LightGBM models that TunedTrees chooses between."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Candidate:
    leaves: int
    leaf_rows: int  # The fewest rows in a leaf.
    #: A row's weight halves in `sources ** memory` periods, so that it scales with the span. None never forgets.
    memory: float | None
    uses_time: bool = True  # Whether the period is an input.
    learning_rate: float = 0.1
    column_share: float = 0.7
    #: How a split divides the categories: into sets of any, into sets of the common ones, or one against the rest.
    category_splits: Literal["any", "common", "single"] = "common"
    random_splits: bool = False  # Whether each column offers one threshold, drawn at random.
    linear_leaves: bool = False  # Whether a leaf holds a ridge regression on the columns of its path.
    row_share: float = 1.0  # The share of the rows that is drawn for each tree.
    huber: bool = False  # Whether Huber's loss stands in for the absolute error, which linear leaves cannot fit.

    def description(self, sources: int) -> str:
        """Return the candidate in a few words, for a fit on that many sources."""
        traits = [f"{self.leaves} linear leaves" if self.linear_leaves else f"{self.leaves} leaves"]
        if self.random_splits:
            traits.append("random splits")
        if self.memory is not None:
            traits.append(f"a half-life of {sources**self.memory:.1f} periods")
        traits.append("with the time" if self.uses_time else "without the time")
        return ", ".join(traits)


CANDIDATES = (
    Candidate(63, 10, memory=None, uses_time=False, column_share=0.8, category_splits="any"),
    Candidate(15, 40, memory=None, uses_time=False, category_splits="single", linear_leaves=True, huber=True),
    Candidate(15, 30, memory=None, random_splits=True),
    Candidate(15, 20, memory=1.0, category_splits="single", row_share=0.6, huber=True),
    Candidate(4, 40, memory=0.75, learning_rate=0.15, linear_leaves=True, huber=True),
    Candidate(15, 30, memory=0.5),
    Candidate(
        12, 30, memory=0.3, learning_rate=0.12, column_share=0.8, random_splits=True, linear_leaves=True, huber=True
    ),
    Candidate(31, 20, memory=0.15, column_share=0.8, random_splits=True),
)
