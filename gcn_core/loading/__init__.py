"""Files and objects in; a Graph and its load report out.

``formats`` makes a ``Source`` of tables, ``infer`` decides on a ``Schema`` for it, and ``assemble``
obeys that. The three steps share only the values in this folder, and ``read`` chains them.
"""
