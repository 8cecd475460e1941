"""Files and objects in; a Graph and its load report out.

``formats`` makes a ``RawGraph`` of tables, ``infer`` decides on a ``Blueprint`` for it, and
``assemble`` obeys that. The steps share only the values in this folder, and ``read`` chains them.
"""
