"""Forecasting out of time: the one way in which the runner, the intervals and a method's inner tests do it."""
