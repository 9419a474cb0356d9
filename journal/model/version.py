"""The version of the code that makes rows for every agent."""

# Raise this when a change outside `agents/` would give other rows for the same bytes. All sessions
# are then derived again. For a change to one agent's reader, raise that agent's `version` instead.
PARSER_VERSION = 6
