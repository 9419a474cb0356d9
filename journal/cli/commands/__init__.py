"""One module for each command. A command parses its options, calls one function, and prints.

`journal --help` imports all of these, so each imports heavy libraries only when it runs.
"""
