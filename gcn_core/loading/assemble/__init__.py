"""Step 3: the graph that a ``Blueprint`` describes, and checks that it is a likely one."""
