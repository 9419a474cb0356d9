"""The types that all packages share: events, rows, and enums for kinds and roles. No I/O."""
