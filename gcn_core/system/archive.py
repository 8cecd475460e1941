"""The container of every saved file: an ``.npz`` of plain arrays and one JSON header."""

import json
import math
import os
import secrets
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from gcn_core.system.errors import InputError

PathLike = str | os.PathLike[str]
UNPACKED_LIMIT = 16 * 2**30
DRAFT_PREFIX = ".saving-"


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that takes the place of ``path`` only once it is written whole."""
    with _drafting(Path(path)) as draft:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def check_writable(path: PathLike) -> None:
    """Rehearse ``replacing``: permissions tell nothing of a full disk, or of a name's length."""
    target = Path(path)
    with _drafting(target) as draft:
        if target.exists():
            target.open("ab").close()  # It may be read-only or, on Windows, open in Excel.
        else:
            target.open("xb").close()
            target.unlink()
        draft.write_bytes(b"\0")


@contextmanager
def _drafting(target: Path) -> Iterator[Path]:
    """A path beside ``target``, and gone afterwards.

    On Windows, ``tempfile`` hangs in a folder that cannot be written, and locks other users out.
    """
    draft = target.parent / f"{DRAFT_PREFIX}{secrets.token_hex(8)}"
    try:
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {target}: its folder does not exist.")
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {target}: it is a folder or a device, not a file.")
        yield draft
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def pack(
    file: IO[bytes], kind: str, version: int, header: dict[str, Any], arrays: dict[str, Any]
) -> None:
    stamped = json_array({"format": kind, "version": version, **header})
    # np.savez_compressed does the same, but can refuse to pickle only from numpy 2.2 on.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, array in {"header": stamped, **arrays}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def json_array(value: Any) -> Any:
    """``value`` as an array of JSON bytes; ``json.loads(array.tobytes())`` undoes it."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


@contextmanager
def unpacking(
    source: PathLike | IO[bytes], kind: str, version: int
) -> Iterator[tuple[dict[str, Any], Mapping[str, Any]]]:
    """The header and the arrays, read on demand. Whatever fails inside counts as damage."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "The file")
    try:
        with np.lib.npyio.NpzFile(source) as arrays:  # type: ignore[arg-type]
            assert arrays.zip is not None
            if sum(member.file_size for member in arrays.zip.infolist()) > UNPACKED_LIMIT:
                raise InputError(f"{name} unpacks to over {UNPACKED_LIMIT >> 30} GiB, the limit.")
            _check_shapes(arrays.zip)
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != kind:
                raise InputError(f"{name} is a saved {header['format']}, not a saved {kind}.")
            if header["version"] > version:
                raise InputError(
                    f"{name} has format version {header['version']}, newer than the {version} "
                    "that this release reads. Upgrade GCN Depth Lab to open it."
                )
            yield header, arrays
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    except _DAMAGE as error:
        raise InputError(
            f"{name} is damaged, or is not a saved {kind}. Use another copy, or save it again."
        ) from error


def _check_shapes(archive: zipfile.ZipFile) -> None:
    """numpy sets memory aside for the shape that an array claims, before it reads the values."""
    npy = np.lib.format
    for member in archive.infolist():
        with archive.open(member) as file:
            first = npy.read_magic(file) == (1, 0)
            read = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
            shape, _, kind = read(file)
        if math.prod(shape) * kind.itemsize > member.file_size:
            raise ValueError("an array is larger than its file")


_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)
