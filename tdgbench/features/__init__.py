"""The steps that are fitted at an origin from the sources alone, and saved with a model. `plan` lists them."""
