"""From typed columns to a `Dataset`: which column is the time, the target or an input, and checks that warn."""
