"""From the sources on disk to the archive, and the pipeline that then has rows derived."""
