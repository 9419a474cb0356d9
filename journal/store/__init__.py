"""Opening, migrating and locking the database, the archive, and every write."""
