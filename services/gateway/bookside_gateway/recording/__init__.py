"""Getting each turn to the logger, masked, whether or not the logger is up."""
