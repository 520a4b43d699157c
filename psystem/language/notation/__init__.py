"""The notation of terms, rules and expressions: text to syntax nodes, and back."""
