"""The built-in data sets. Every `Recipe` in this folder is found on its own."""
