"""Tying commits and lines of code to the edits that sessions made. It reads git and the journal."""
