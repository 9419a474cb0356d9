"""Reading what is left of a damaged journal, without asking SQLite."""
