"""What each type of request needs of the book, gathered into the search's reply."""
