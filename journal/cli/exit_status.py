"""The exit statuses of `journal`."""

OK = 0
NO_MATCH = 1
INCOMPLETE = 1  # some of the work failed, or the user declined it
FATAL = 2  # wrong use, or an error that stopped the command
INTERRUPTED = 130
