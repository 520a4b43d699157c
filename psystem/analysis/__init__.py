"""Questions about many computations, and about recorded ones."""
