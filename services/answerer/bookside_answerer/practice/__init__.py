"""Practice: the bank of items that a book gives, the choice of a set, and marking."""
