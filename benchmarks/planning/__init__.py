"""How well the program plans with a person whose requirements are hidden from it."""
