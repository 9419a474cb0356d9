"""Helpers that any agent's module may use. They know no agent."""
