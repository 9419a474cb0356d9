"""From a working directory to the project that it belongs to."""
