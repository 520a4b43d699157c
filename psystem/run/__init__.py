"""One computation, with its results and its costs."""
