"""From scores to intervals, ranks and decisions. NumPy in, NumPy out."""
