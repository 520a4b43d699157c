"""A still picture of a tissue, for notebooks. Unlike the viewer's, it needs no script to run."""
