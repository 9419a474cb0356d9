"""Rules for telling what was asked and what came of it, shared by `derive` and `query`."""
