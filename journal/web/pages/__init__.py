"""Gathering what each web page shows. Every page gives its data as JSON with `?format=json`."""
