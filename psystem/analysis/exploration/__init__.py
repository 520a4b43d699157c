"""Every computation of a model."""
