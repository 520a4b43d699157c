"""The plain semantics: slow, direct, and independent of the engine, so that each checks the other."""
