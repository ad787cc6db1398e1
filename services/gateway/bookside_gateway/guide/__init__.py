"""What the book is, and what a reader could ask it."""
