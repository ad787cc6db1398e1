"""`--serve-site`: the book's own pages and files, with the widget on every page."""
