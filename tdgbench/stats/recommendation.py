"""Which method to deploy: the simplest that no other beats clearly."""

from dataclasses import dataclass

from tdgbench.stats.comparison import Contrasts, Difference, Losses


@dataclass(frozen=True)
class Recommendation:
    method: str
    best: str  # the lowest error, clearly so or not
    errors: dict[str, float]  # of the methods that finished on every period, simplest first
    behind_best: Difference


def choose(losses: dict[str, Losses]) -> Recommendation:
    """`losses` has the simplest method first.

    That order is fixed in advance and the search stops at the first unbeaten method, so only the comparisons of one
    method with the others can wrongly pass it over. Correcting for all pairs would cost power for nothing.
    """

    names, contrasts = list(losses), Contrasts(list(losses.values()))

    def behind(name: str, other: str) -> Difference:
        return contrasts.between(names.index(name), names.index(other), comparisons=max(1, len(losses) - 1))

    def beaten(name: str) -> bool:
        return any(behind(name, other).low > 0 for other in losses)

    errors = {name: loss.mean for name, loss in losses.items()}
    method, best = next(name for name in losses if not beaten(name)), min(errors, key=errors.__getitem__)
    return Recommendation(method, best, errors, behind(method, best))
