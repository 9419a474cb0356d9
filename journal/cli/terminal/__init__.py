"""What the commands print, and how. Transcript text is untrusted: all of it passes `printable`."""
