"""New data for a trained model: how it is read, joined to the old, and held against it."""
