"""Related tables as a graph: rows are nodes, and keys are relations."""
