"""The model that turns text into vectors, for search by meaning. It needs the `semantic` extra."""
