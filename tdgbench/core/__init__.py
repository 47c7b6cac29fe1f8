"""The types and steps that decide a score. A change to this folder makes every stored run out of date."""
