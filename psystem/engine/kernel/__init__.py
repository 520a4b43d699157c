"""The code that Numba compiles. It knows no model. `steps.py` is the place to start reading."""
