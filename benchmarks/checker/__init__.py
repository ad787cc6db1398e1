"""How well the checker of written answers agrees with labelled sentences."""
