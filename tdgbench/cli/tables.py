"""Commands for users' tables."""
