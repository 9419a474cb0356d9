"""The only code that knows Claude Code's formats: bytes in, typed events out."""

# Raise this whenever the same bytes would give different rows. Journals then rebuild themselves.
PARSER_VERSION = 1
