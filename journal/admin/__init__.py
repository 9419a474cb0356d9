"""Looking after a journal: forgetting, merging, restoring, scheduling and checking."""
