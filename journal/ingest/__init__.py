"""From files on disk to the archive, and from the archive to rows."""
