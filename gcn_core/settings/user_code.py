"""A user's class or function as it is loaded now: its hash, and a copy for another process.

Its file would not do. A notebook has none, and one that was edited since the import is not the
code that runs.
"""

import hashlib
import pickle
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

Packed = tuple[list[str], bytes]
"""The modules that the code comes from, and the code."""
_packing = threading.Lock()


def digest(code: Any) -> str:
    """Changes with ``code``, and with each function, class and value of the user's that it uses."""
    return hashlib.sha256("\0".join(map(_text, _reached(code, {}))).encode()).hexdigest()[:16]


def pack(code: Any) -> Packed:
    owners = [one for one in _reached(code, {}) if isinstance(one, type | FunctionType)]
    # PyG adds functions from a generated module to a class, which no other process can import.
    added = [f for one in owners for f in vars(one).values() if isinstance(f, FunctionType)]
    homes = sorted({one.__module__ for one in (*owners, *added) if not _library(one)})
    with _packing, ExitStack() as undo:
        for home in {*homes} & sys.modules.keys() - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[home])
            undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[home])
        return homes, cloudpickle.dumps(code)


def unpack(packed: Packed) -> Any:
    """For workers, which get it from this same program. PyG looks a layer's module up by name."""
    homes, code = packed
    for home in homes:
        try:
            import_module(home)
        except ImportError:
            sys.modules[home] = ModuleType(home)
    return pickle.loads(code)


def is_installed(file: str) -> bool:
    path, standard = Path(file), sysconfig.get_path("stdlib")
    packaged = {"site-packages", "dist-packages", "gcn_core"} & {*path.parts}
    return bool(packaged) or path.is_relative_to(standard) or file.startswith("<frozen")


def _library(value: Any) -> ModuleType | None:
    """The installed module that is ``value`` or defines it. Its inside is not followed."""
    if not isinstance(value, type | FunctionType | ModuleType):
        return None
    module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
    if module is None or module.__name__ == "__main__":
        return None
    file = vars(module).get("__file__")
    installed = is_installed(file) if file else module.__name__ in sys.builtin_module_names
    return module if installed or module.__name__.startswith("torch") else None


def _reached(value: Any, seen: dict[int, Any]) -> Iterator[Any]:
    yield value
    if id(value) not in seen and not _library(value):
        seen[id(value)] = value
        for part in _parts(value) or ():
            yield from _reached(part, seen)


def _parts(value: Any) -> list[Any] | None:
    """None for a plain value."""
    match value:
        case CodeType():
            return [value.co_code, *value.co_names, *value.co_consts]
        case FunctionType():
            used = [value.__globals__.get(name) for name in _names(value.__code__)]
            for cell in value.__closure__ or ():
                with suppress(ValueError):  # It is still empty.
                    used.append(cell.cell_contents)
            return [value.__code__, *(value.__defaults__ or ()), value.__kwdefaults__, *used]
        case type():
            own = (item for item in vars(value).items() if _is_written_in(value, *item))
            return [*value.__bases__, dict(own)]
        case ModuleType():
            return [{k: v for k, v in vars(value).items() if not k.startswith("__")}]
        case partial():
            return [value.func, *value.args, value.keywords]
        case staticmethod() | classmethod():
            return [value.__func__]
        case property():
            return [value.fget]
        case dict():
            return [part for item in value.items() for part in item]
        case list() | tuple():
            return [len(value), *value]
        case set() | frozenset():
            return sorted(value, key=repr)
    return None if _library(type(value)) else [type(value), getattr(value, "__dict__", id(value))]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()


def _is_written_in(owner: type, name: str, member: Any) -> bool:
    """What Python and PyG add to a class says nothing of its code, and comes and goes."""
    if isinstance(member, FunctionType) and not name.startswith("__annotate"):
        generated = member.__module__.startswith(f"{owner.__module__}_{owner.__name__}_")
        return not (generated or _library(member))
    return not name.startswith(("__", "_abc_"))


def _text(value: Any) -> str:
    if module := _library(value):
        package = sys.modules.get(module.__name__.partition(".")[0], module)
        file = Path(vars(module).get("__file__") or "")
        size = file.stat().st_size if file.is_file() else 0
        name = getattr(value, "__qualname__", "")
        return f"{module.__name__} {name} {vars(package).get('__version__')} {size}"
    if _parts(value) is not None:
        return type(value).__name__
    if isinstance(value, str | bytes | int | float | None):
        return repr(value)
    try:
        return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()
    except Exception:  # Its address then makes the hash one that no later program has.
        return f"{value!r} {id(value)}"
