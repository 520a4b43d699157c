"""The values of expressions, in plain Python."""
