"""Chores that the Makefile runs."""
