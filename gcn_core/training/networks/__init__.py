"""The learners of networks: the plain definition, and its compiled twins."""
