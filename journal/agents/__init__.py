"""All that is particular to one coding agent. `base.Agent` says what each must provide."""
