"""The only code that knows Claude Code's formats: bytes in, typed events out."""

# Raise this whenever the same bytes would give different rows. Sessions are then derived again.
PARSER_VERSION = 2
