"""Fit UMAP layouts for the dashboard, in a process of its own.

There numba can compile for a minute without holding up a page, and is never called twice at once.
Requests and replies are pickles on the pipes of the parent that started it.
"""

import os
import pickle
import sys

import numpy as np

from gcn_core.measures.projection import umap_layout
from gcn_core.system import machine


def serve() -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # Training and the page come first.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not land among the replies.
    rows = np.random.default_rng(0).random((200, 4))
    reply = umap_layout(rows, rows[:, :2], refine=False)  # Compiles; its reply means "ready".
    while True:
        pickle.dump(reply, replies)
        replies.flush()
        try:
            reply = umap_layout(*pickle.load(sys.stdin.buffer))
        except EOFError:
            return


if __name__ == "__main__":
    machine.end_with(int(sys.argv[1]))
    serve()
