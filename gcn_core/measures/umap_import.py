"""Import UMAP without compiling the kernels that are never called.

umap and pynndescent declare the types of many kernels, so numba compiles those on import. That is
most of the first start, and much of it serves options that are not used here. The
stand-ins stay in those modules, so only a process of our own may import UMAP this way.
"""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any
from unittest.mock import patch

import numba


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


@cache
def umap_class() -> Any:
    njit = numba.njit

    def deferring(*arguments: Any, **options: Any) -> Any:
        declares_types = bool(arguments) and not hasattr(arguments[0], "__code__")
        if not declares_types:
            return njit(*arguments, **options)
        return lambda function: _Deferred(partial(njit(*arguments, **options), function))

    with patch.object(numba, "njit", deferring):
        from umap.umap_ import UMAP
    return UMAP
