"""Blend (ours): trees and networks, weighted by how they predicted the newest sources from the earlier ones."""

from .ablations import NetworksAlone, NoCycle, NoDrift, NoLink, PlainMean, TreesAlone
from .method import Blend, BlendConfig

__all__ = ["Blend", "BlendConfig", "NetworksAlone", "NoCycle", "NoDrift", "NoLink", "PlainMean", "TreesAlone"]
