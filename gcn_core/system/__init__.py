"""Files, folders and the limits of the machine. Nothing here knows what a graph is."""
