"""Planning runs, carrying them out and storing their records."""
