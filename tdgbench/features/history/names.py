"""The columns of history that methods look up by name."""

LAST_VALUE = "last value"
LAST_SEASON = "last season"
SMOOTHED = "smoothed"  # for classes there is one for each, with its index: "smoothed 2"
SCALE = "scale"
AHEAD = "periods ahead"  # of the series' newest label
KNOWN = "periods known"
MOST_PERIODS = 12  # that are counted, or the count would tell a method the date
