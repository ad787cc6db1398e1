"""The steps from ranked passages to an answer in the book's own words."""
