"""Which pages exist, in what order, and at what address."""
