"""Step 2: every guess about what the tables mean, each with its reason, as one ``Blueprint``."""
