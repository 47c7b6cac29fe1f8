"""A data set that is easy only for its own backbone."""

import numpy as np
from torch import nn

import tdgbench


class Squares(nn.Module):
    def forward(self, x):
        return x.square().mean(dim=1)


X = np.random.default_rng(0).normal(size=(300, 50))
DOMAINS = tdgbench.domains_by_period(X, 5 * np.square(X).mean(axis=1), np.arange(300) // 100)
SQUARES = tdgbench.Dataset("squares", DOMAINS, tdgbench.Task("regression", (50,), backbone=Squares), "none")
