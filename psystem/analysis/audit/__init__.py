"""`why` and `verify`: a trace, judged by the plain semantics."""
