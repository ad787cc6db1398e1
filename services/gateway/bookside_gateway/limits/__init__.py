"""How much may be asked, and how much work is taken on at once."""
