"""CTOT+, tdgbench's own method: move rows along a transport flow, and let the sources say how far to trust it.

It is not from the CTOT paper. Start reading at method.py; docs/methods/ctot-plus.md has the reasons and the evidence.
"""

from .ablations import PlusEqualTrust, PlusNoFlow, PlusNoLongMemory, PlusSquaredError
from .method import CtotPlus

__all__ = ["CtotPlus", "PlusEqualTrust", "PlusNoFlow", "PlusNoLongMemory", "PlusSquaredError"]
