"""Turns the kernel's Python into machine code, and loads it. It knows nothing of P systems."""
