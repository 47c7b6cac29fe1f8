"""The committed reference results. The records install as `tdgbench.reference`, for reports and the gate."""
