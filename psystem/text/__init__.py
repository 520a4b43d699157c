"""Wording and tables that every layer prints with."""
