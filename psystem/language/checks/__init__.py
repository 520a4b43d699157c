"""A draft Model from either front end -> a checked one."""
