"""The record of practice: sets, attempts, their counts, and the author's items."""
