"""Finding methods and data sets, wherever they are defined, and the files that data sets need."""
