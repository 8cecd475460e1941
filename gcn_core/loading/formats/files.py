"""Paths and uploads to bytes: unpacked, within the limits, and told apart by their contents."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import webencodings

from gcn_core.loading.limits import LIMITS, check_limit
from gcn_core.system.errors import InputError

_MAGIC = {
    rb"\x1f\x8b": "gzip",
    rb"BZh\d1AY": "bzip2",
    rb"\xfd7zXZ": "xz",
    rb"PK(\x03\x04|\x05\x06)": "zip",
    rb"(?s).{257}ustar(\x00| {2}\x00)": "tar",
    rb"PAR1\x15": "Parquet",
    rb"\x93NUMPY": "npy",
    rb"\x89HDF": "h5ad",
    rb"\xd0\xcf\x11\xe0": "Excel",
    rb"\x80[\x02-\x05]": "pickle",
}
_OPENINGS = {
    r"\A\s*.*%MatrixMarket": "mtx",
    r"\A\s*(<!--[\s\S]*?-->\s*)?<(!doctype html|html)": "HTML",
    r"\A\s*<(\?xml|!|graphml|gexf|gephi)": "XML",
    r"^\s*graph\s*\[": "gml",
    r'\A((#|//|```).*\n|\s)*(\{\s*["}]|\[\s*[\[{])': "JSON",
    r"\A\s*\{\s*'[^'\n]*'\s*:": "Python",
    r"\A\s*dl\b[\s\S]*?\bformat[ =]+(edge|node)list": "UCINET",
    r"\A(\*.*\n)*\* .*Stanford GraphBase": "GraphBase",
    r"^[ \t]*\*vertices[ \t]+\d": "pajek",
    r"\A\s*%\s*(?-i:sym|asym|bip)\b": "konect",
    r"\A(.*\n)?# GMT \w{3} ": "networkx",
    r"\A(#.*\n|\n)*([^\s,;|{]{1,200}[ \t,;|]+){2}\{('|\} *$)": "edgelist",
    r"\A(#.*\n|\n)*([^\t\n{]{1,200}\t){2}\{('|\} *$)": "edgelist",
}
_SUFFIXES = {"json": "JSON", "sif": "sif", "adjlist": "adjlist", "hgr": "hypergraph"}
_SUFFIXES |= {"lgl": "LGL", "gal": "GAL"}
_STREAMS: dict[str, Any] = {"gzip": gzip, "bzip2": bz2, "xz": lzma}
_DEAD_ENDS = {
    "pickle": "is a pickle, which is never opened because it can run code. Load it yourself and "
    "pass the object to gcn_core.read, or save it as CSV or .npz.",
    "HTML": "is a web page, not data. If a download link led to it, open the link in a browser "
    "and save the raw file that the page offers.",
    "Python": "is not JSON, but a Python dict as str() writes it. Save it with json.dump.",
    "Gephi": "is a Gephi project. In Gephi, choose File, Export, Graph file, and save it as GEXF.",
    "UCINET": "is a list in UCINET's DL format, which is not read. Export it as a Pajek network.",
    "LGL": "is in the LGL format, which is not read. Open it in igraph, and save it as GraphML.",
    "GAL": "is in the GAL format of spatial weights, which is not read. Open it in libpysal, and "
    "save the table that to_adjlist gives as CSV.",
    "GraphBase": "is from the Stanford GraphBase, whose files each have a layout of their own and "
    "are not read. Convert it to a table of two ids a row.",
    "hypergraph": "has hyperedges, which join more than two nodes and cannot be read. Make each "
    "one a node, with an edge to each of its members.",
}


@dataclass(frozen=True)
class File:
    name: str
    data: bytes

    @cached_property
    def format(self) -> str:
        """Told from the contents where they tell, since uploads carry any extension."""
        for magic, found in _MAGIC.items():
            if re.match(magic, self.data):
                return self._zip_format() if found == "zip" else found
        head = webencodings.decode(self.data[:8192], "utf-8")[0].replace("\r\n", "\n")
        for opening, found in _OPENINGS.items():
            if re.search(opening, head.replace("\r", "\n"), re.IGNORECASE | re.MULTILINE):
                return found
        if re.search(r"[\x01-\x08]", head) or head.count("\0") > len(head) / 4:
            return "binary"
        return _SUFFIXES.get(self.suffix, "table")

    @property
    def suffix(self) -> str:
        return re.sub(r"\.(gz|bz2|xz)$", "", self.name.lower()).rpartition(".")[2]

    def _zip_format(self) -> str:
        with parsing(self.name, "zip"), zipfile.ZipFile(io.BytesIO(self.data)) as archive:
            members = archive.namelist()
            unpacked = sum(member.file_size for member in archive.infolist())
        check_limit(self.name, unpacked, "bytes when unpacked")
        if "[Content_Types].xml" in members or "mimetype" in members:
            return "Excel"
        if "Project_xml" in members or "Project" in members:
            return "Gephi"
        if any(member.endswith("data.pkl") for member in members):
            return "pickle"
        return "npz" if members and all(m.endswith(".npy") for m in members) else "zip"

    def text(self, encoding: str | None) -> str:
        """With line feeds only, and composed accents, so that equal-looking ids are equal."""
        name = encoding or "utf-8"
        try:
            if (codec := webencodings.lookup(name)) is None:
                "".encode(name)  # Python also has codecs, such as zlib, that are no encodings.
                codec = webencodings.Encoding(name, codecs.lookup(name))
            text: str = webencodings.decode(self.data, codec, errors="strict")[0]
        except LookupError:
            raise InputError(
                f"{name!r} is not a known encoding. Give --encoding a name such as cp1252, "
                "latin-1, shift_jis or gbk."
            ) from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{self.name}, line {line}: the text is not {error.encoding.upper()}. Save it as "
                "UTF-8, or name its encoding, such as cp1252, with --encoding."
            ) from None
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return unicodedata.normalize("NFC", text)


def is_file(given: object) -> bool:
    return isinstance(given, str | os.PathLike | io.IOBase) or hasattr(type(given), "read")


def file_name(given: Any, part: str) -> str:
    """A path as it was given, or the name of an upload."""
    if isinstance(given, str | os.PathLike):
        return os.fspath(given)
    return str(getattr(given, "name", part))


def packed_file(given: Any, part: str) -> File:
    name = Path(file_name(given, part)).name or file_name(given, part)
    file = File(name, _contents(given, name))
    check_limit(name, len(file.data), "bytes")
    return file


def unpacked(file: File) -> File:
    """Without its compression. What no reader can take is refused here."""
    name = file.name
    if file.format in _STREAMS:
        with parsing(name, file.format), _STREAMS[file.format].open(io.BytesIO(file.data)) as inner:
            file = File(name, inner.read(LIMITS["bytes when unpacked"] + 1))
        check_limit(name, len(file.data), "bytes when unpacked")
    if not file.data:
        raise InputError(f"{name} is empty. Check that it was saved or downloaded whole.")
    if file.format in _DEAD_ENDS:
        raise dead_end(name, file.format)
    return file


def dead_end(name: str, kind: str) -> InputError:
    return InputError(f"{name} {_DEAD_ENDS[kind]}")


@contextmanager
def parsing(name: str, format: str) -> Iterator[None]:
    """Report a parser's failure as bad input. On damaged files they raise all kinds of error."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{name} cannot be read as {format}: {str(error)[:200].rstrip('.')}. "
            "Correct that place, or get a whole copy if the file was cut off."
        ) from error


def _contents(given: Any, name: str) -> bytes:
    try:
        if isinstance(given, str | os.PathLike):
            path = Path(given).expanduser()
            check_limit(name, path.stat().st_size, "bytes")
            return path.read_bytes()
        if given.seekable():
            given.seek(0)
        data = given.read(LIMITS["bytes"] + 1)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{file_name(given, name)} cannot be opened: {cause}. Give the path of a file."
        ) from error
    return data.encode() if isinstance(data, str) else data
