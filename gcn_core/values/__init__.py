"""The data as plain, frozen values: the graph, its columns, a trace and the load report."""
