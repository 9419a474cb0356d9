"""Measurements of speed and of search quality. docs/performance.md has the method."""
