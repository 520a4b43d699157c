"""Decide how often each instance applies, by the law of choice."""
