"""One training as a value, with the one runner and the one store that all experiments use."""
