"""Records arranged for a reader: tables of scores, standings and a backtest's advice. Nothing here is worded."""
