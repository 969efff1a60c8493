"""Tables that people keep: grades, overrides and the gradebooks of their platforms."""
