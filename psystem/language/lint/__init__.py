"""What is legal in a model, but probably a mistake."""
