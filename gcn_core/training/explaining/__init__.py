"""Looking into a trained model: its layers, what it depends on, and its reasons."""
