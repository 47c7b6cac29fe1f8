"""Without this file, a library that installs a package named `tests` would hide this folder."""
