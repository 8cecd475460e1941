"""Step 3: the graph that a ``Schema`` describes, and checks that it is a likely one."""
