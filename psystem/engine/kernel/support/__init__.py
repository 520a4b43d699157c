"""Memory, containers, threads and random numbers."""
