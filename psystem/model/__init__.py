"""What a P system is made of: terms, rules, cells and configurations."""
