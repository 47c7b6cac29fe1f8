"""`LatentDynamics.objective` once more, in NumPy and with its gradient written out. It holds nothing of the method.

The networks are so small that autograd's bookkeeping would cost more than their arithmetic. Tests hold the two versions
to the same loss and gradients on the same random draws, so after a change to one, they point to the other.
"""

from .objective import Backprop

__all__ = ["Backprop"]
