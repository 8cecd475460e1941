"""Import UMAP so that it compiles only what is called, and that for one thread.

umap and pynndescent declare the types of many kernels, so numba compiles those on import, though
most serve options that are not used here. And a parallel kernel takes twice as long to compile,
which gains nothing in a worker of one thread. The changes stay in those modules, so only a process
of our own may import UMAP this way.
"""

from collections.abc import Callable
from functools import cache, cached_property, partial
from inspect import isfunction
from typing import Any
from unittest.mock import patch

import numba
from numba import njit


class _Deferred:
    """Stands in for a kernel, and builds it when Python calls it or numba asks for its type."""

    def __init__(self, build: Callable[[], Any]) -> None:
        self._build = build

    @cached_property
    def _kernel(self) -> Any:
        return self._build()

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._kernel(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._kernel, name)


def _njit(*arguments: Any, **options: Any) -> Any:
    """Stands in for ``numba.njit``, which is given a function, the types of one, or neither."""
    if arguments and isfunction(arguments[0]):
        return _njit(**options)(arguments[0])
    if options.pop("parallel", False):
        options["error_model"] = "numpy"  # As in a parallel loop, 1 / 0 is infinite and no error.

    def build(function: Callable[..., Any]) -> Any:
        # numba's cache goes by name, and other programs here may use UMAP's parallel kernels.
        function.__qualname__ += "_serial"
        return njit(*arguments, **options)(function)

    def defer(function: Callable[..., Any]) -> _Deferred:
        return _Deferred(partial(build, function))

    return defer if arguments else build


@cache
def umap_class() -> Any:
    with patch.object(numba, "njit", _njit):
        from umap.umap_ import UMAP
    return UMAP
