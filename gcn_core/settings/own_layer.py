"""A user's own layer, as a value that can stand wherever a model's name does.

There is no list of such layers. A name alone, from an address or a saved file, leads to no code.
"""

import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

from gcn_core.settings import user_code
from gcn_core.system.errors import CodeError, InputError

CONTRACT = (
    "A layer is a class or a function that takes the input and the output width, and gives a torch "
    "module with forward(x, edge_index)."
)


class OwnLayer(str):
    """Its text is ``module:Name``. Two are equal only if their code is, too."""

    __slots__ = ("digest", "make")
    digest: str
    make: Callable[[int, int], Any] | None
    """None for a layer that a saved run only names."""

    def __new__(cls, name: str, digest: str, make: Callable[[int, int], Any] | None = None) -> Self:
        layer = super().__new__(cls, name)
        layer.digest, layer.make = digest, make
        return layer

    @classmethod
    def of(cls, make: Any, name: str = "") -> Self:
        if isinstance(make, cls):
            return make
        if not callable(make) or (hasattr(make, "state_dict") and not isinstance(make, type)):
            raise InputError(f"The model is a ready {type(make).__name__}. {CONTRACT}")
        return cls(name or _name(make), user_code.digest(make), make)

    @classmethod
    def imported(cls, name: str) -> Self:
        """Only for what the user typed on a command line. The current folder is searched too."""
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)
        with blaming(f"Cannot import the layer {name}"):
            found = pkgutil.resolve_name(name)
        return cls.of(found, name)

    @property
    def short(self) -> str:
        return self.partition(":")[2]

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and getattr(other, "digest", None) == self.digest

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (str(self), self.digest, user_code.pack(self.make))


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Say where the user's code failed. The command line prints the notes, too."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[2:]
        theirs = [frame for frame in frames if not user_code.is_installed(frame.filename)][-1:]
        place = "".join(f" at {Path(f.filename).name}, line {f.lineno}" for f in theirs)
        refusal = CodeError(f"{what}{place}. {type(error).__name__}: {error}".rstrip(": "))
        if theirs:
            refusal.add_note("".join(traceback.format_list(frames)).rstrip())
        raise refusal from error


def _name(make: Any) -> str:
    if isinstance(make, partial):
        keywords = (f"{name}={value!r}" for name, value in make.keywords.items())
        return f"{_name(make.func)}({', '.join([*map(repr, make.args), *keywords])})"
    named = make if hasattr(make, "__name__") else type(make)
    if (name := named.__name__) == "<lambda>":  # It is known by what it calls.
        called = [word for word in named.__code__.co_names if word[0].isupper()]
        name = f"{[*called, 'lambda'][0]}(...)"
    return f"{named.__module__}:{name}"


def _unpacked(name: str, digest: str, packed: user_code.Packed) -> OwnLayer:
    return OwnLayer(name, digest, user_code.unpack(packed))
