"""How often Bookside answers rightly: `make eval`. README.md, in this folder, gives the method."""
