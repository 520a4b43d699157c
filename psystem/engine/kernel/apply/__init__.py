"""Carry out the chosen applications."""
