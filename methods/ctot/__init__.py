"""CTOT: link instances across periods by optimal transport, and extrapolate them with a neural ODE or SDE.

Jin, Yang, Chu and Ma, "Temporal Domain Generalization via Learning Instance-level Evolving Patterns", IJCAI 2024.
Start reading at method.py. docs/methods/ctot.md lists the departures from the paper.
"""

from .ablations import CtNearest, CtotNoInterp, CtRandom, RnnOt
from .method import CtotOde, CtotSde

__all__ = ["CtNearest", "CtRandom", "CtotNoInterp", "CtotOde", "CtotSde", "RnnOt"]
