"""Folders, zip and tar archives, and workbooks: several named members, of which some are wanted."""

import io
import os
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from gcn_core.loading.formats.files import File, is_file, packed_file, parsing, unpacked
from gcn_core.loading.formats.pieces import wholes
from gcn_core.loading.formats.tables import Parts, Sheet, read_table
from gcn_core.loading.ids import found_in, whole
from gcn_core.loading.limits import check_limit
from gcn_core.loading.names import names_both_ends
from gcn_core.loading.notes import CHOSEN, Notes, UnclearRole, listed
from gcn_core.loading.options import ReadOptions, flag
from gcn_core.loading.table import Table
from gcn_core.system.errors import InputError
from gcn_core.values.load_report import Role

_LITTER = r"(^|/)(\.[^/]|__MACOSX|_SUCCESS$)"
_NO_DATA = (
    r"(^|/)(readme|licen[cs]e|release|meta\.)[^/]*$"
    r"|\.(md|html?|pdf|png|jpe?g|svg|gif|ya?ml|py|r|ipynb|pt|pkl|docx?)$"
)
_HEADER = re.compile(r"[-_.]headers?(?=\.[ct]sv$)", re.IGNORECASE)
"""Neo4j keeps the column names of ``roles.csv`` in ``roles-header.csv``."""
_PART_NAMES = {
    "edges": ["rating|interaction", r"edge|link|relation|\.cites|^out\.", "train"],
    "test_edges": ["test"],
    "nodes": ["node|vert|entit|label", "user|customer"],
    "items": ["item|product|movie"],
    "features": ["feat|attr"],
}
"""What a member may be called; the first pattern that picks one wins."""
_OPTIONS = {"edges": "sheet", "nodes": "node_sheet"}
Member = File | Sheet | Parts
Opener = Callable[[], File]
MemberScore = Callable[[Any], float]


@dataclass(frozen=True, eq=False)
class Bundle:
    name: str
    members: Mapping[str, Callable[[], Member]]
    aside: frozenset[str]
    """Members that are read only if the user names them, such as hidden sheets and pictures."""
    parts: frozenset[str] = frozenset()
    """Of those, the part files. Another member stands for all of one table's."""

    def open(self, member: str) -> Member:
        with parsing(self.name, "an archive"):
            found = self.members[member]()
        return unpacked(found) if isinstance(found, File) else found


def title(member: str) -> str:
    return PurePosixPath(member).name.lower()


@dataclass
class Shelf:
    """The bundles of one load. One that is given twice has another member for each part."""

    unread: dict[Bundle, list[str]] = field(default_factory=dict)
    opened: dict[Path | bytes, Bundle] = field(default_factory=dict)

    def open(self, given: Any, part: str) -> Any:
        """A ``Bundle``, a ``File``, or the object that was given."""
        key: Path | bytes
        if isinstance(given, str | os.PathLike) and Path(given).expanduser().is_dir():
            key = Path(given).expanduser().resolve()
            make = partial(_folder, key)
        else:
            given = unpacked(packed_file(given, part)) if is_file(given) else given
            if not isinstance(given, File) or given.format not in _OPENERS:
                return given
            key, make = given.data, partial(_OPENERS[given.format], given)
        if key not in self.opened:
            self.opened[key] = bundle = make()
            self.unread[bundle] = [name for name in bundle.members if name not in bundle.parts]
        return self.opened[key]

    def pick(
        self, bundle: Any, part: str, wanted: str | None, fit: MemberScore | None, notes: Notes
    ) -> Any:
        """The member that holds one part of the graph. Anything but a bundle is that itself."""
        if not isinstance(bundle, Bundle):
            return bundle
        option, unread = _OPTIONS.get(part), self.unread[bundle]
        choices = tuple(bundle.members)
        usual = [name for name in choices if name not in bundle.aside]
        if wanted and option:
            found = [n for n in choices if wanted.lower() in (n.lower(), title(n))]
            chosen, reason = (found[0] if len(found) == 1 else None), CHOSEN
            fault = f"{bundle.name} has no single {wanted!r}"
        else:
            free = [name for name in usual if name in unread] or usual or list(choices)
            chosen, reason = _guess(bundle, free, part, fit)
            fault = f"{bundle.name} holds several tables, and it is unclear which has the {part}"
        if chosen is None:
            remedy = f"Set {flag(option)} to" if option else "Give, as a file of its own,"
            roles = (Role(option, None, "unclear", choices),) if option else ()
            several = " To read several, repeat --edges." if part == "edges" and not wanted else ""
            raise UnclearRole(f"{fault}. {remedy} one of {listed(choices, 30)}.{several}", roles)
        unread[:] = [name for name in unread if name != chosen]
        inner = self.open(bundle.open(chosen), part)
        if isinstance(inner, Bundle) and len(self.opened) > 8:
            raise InputError(f"{bundle.name} has archives within archives. Unpack it first.")
        if isinstance(inner, Bundle):
            return self.pick(inner, part, None, fit, notes)
        if option and (wanted or len(choices) > 1):
            notes.append(Role(option, chosen, reason, choices))
        return inner


def _guess(
    bundle: Bundle, members: list[str], part: str, fit: MemberScore | None
) -> tuple[Any, str]:
    if len(members) == 1:
        return members[0], "no other could be it"
    for pattern in _PART_NAMES[part]:
        if len(named := [name for name in members if re.search(pattern, title(name))]) == 1:
            return named[0], "its name says so"
        if named and part == "edges":  # Such as edges.csv beside edge_features.csv.
            members = named
    if fit is None or len(members) > 12:
        return None, ""
    fits = [fit(partial(bundle.open, name)) for name in members]
    return (members[fits.index(max(fits))] if fits.count(max(fits)) == 1 else None), "it fits best"


def _top(opener: Callable[[], Member]) -> Table | None:
    try:
        return read_table(opener(), "features", ReadOptions()).between(0, 100_000)
    except InputError:
        return None


def fit_as_edges(opener: Callable[[], Member]) -> float:
    """A graph file fits best, then a table that names two ends, then one whose ends share ids."""
    if (table := _top(opener)) is None:
        with suppress(InputError):
            if getattr(opener(), "format", "table") not in ("table", "binary", "JSON"):
                return 3
        return -1
    if names_both_ends(table.cells) or len(table.cells) < 2:
        return 2 if len(table.cells) > 1 else 0
    first, second = (table[name].distinct for name in list(table.cells)[:2])
    both = found_in(first, second)
    return len(first) < len(table) and both > 0.2 * (len(first) + len(second) - both)


def fit_as_nodes(edges: Table) -> MemberScore:
    """A table of nodes has a column of distinct values that the edges use."""

    def fit(opener: Callable[[], Member]) -> float:
        if (table := _top(opener)) is None:
            return -1
        ends = whole(*(edges[name].head().text for name in list(edges.cells)[:40])).unique()
        columns = (table[name].distinct for name in list(table.cells)[:100])
        return max((found_in(ends, c) for c in columns if len(c) > 0.8 * len(table)), default=0)

    return fit


def rank_as_nodes(member: str) -> tuple[bool, bool, bool]:
    """The node table gives the order. Of GraphLand's splits, RL is the usual one."""
    name = title(member)
    return not re.search("node|vert", name), bool(re.search("split|mask", name)), "_rl" not in name


def _of_files(name: str, files: Iterator[tuple[str, int, Callable[[], bytes]]]) -> Bundle:
    openers: dict[str, Opener] = {}
    total = 0
    for count, (path, size, read) in enumerate(files, 1):
        check_limit(name, count, "files")
        check_limit(name, total := total + size, "bytes when unpacked")
        if not re.search(_LITTER, path := path.removeprefix("./")):
            openers[path] = partial(_file, f"{name}/{path}", read)
    aside = frozenset(path for path in openers if re.search(_NO_DATA, path, re.IGNORECASE))
    if len(aside) == len(openers):
        raise InputError(f"{name} cannot be opened: it holds no data file. Give the path of one.")
    groups = {k: v for k, v in wholes(openers.keys() - aside).items() if k not in openers}
    openers = _with_headers(openers, aside, groups)
    members: dict[str, Callable[[], Member]] = dict(openers)
    for path, group in groups.items():
        members[path] = partial(_parts, f"{name}/{path}", [openers[part] for part in group])
    parts = frozenset(part for group in groups.values() for part in group)
    return Bundle(name, dict(sorted(members.items())), aside | parts, parts)


def _file(name: str, read: Callable[[], bytes]) -> File:
    return File(name, read())


def _with_headers(
    openers: dict[str, Opener], aside: frozenset[str], groups: Mapping[str, list[str]]
) -> dict[str, Opener]:
    """A file that holds only column names goes on top of its table's first file."""
    joined = dict(openers)
    for header in filter(_HEADER.search, sorted(openers.keys() - aside)):
        table = _HEADER.sub("", header)
        bodies = [path for path in groups.get(table, [table, f"{table}.gz"]) if path in joined]
        if bodies and (top := openers[header]().data.strip(b"\r\n")) and b"\n" not in top:
            joined[bodies[0]] = partial(_under_header, top, joined[bodies[0]])
            del joined[header]
    return joined


def _under_header(header: bytes, opener: Opener) -> File:
    rows = unpacked(opener())
    return File(rows.name, header + b"\n" + rows.data)


def _parts(name: str, openers: list[Opener]) -> Parts:
    return Parts(name, [unpacked(opener()) for opener in openers])


def _folder(folder: Path) -> Bundle:
    """Files may lie up to three folders down, as PyG and OGB keep them."""
    paths = (p for depth in range(4) for p in folder.glob("*/" * depth + "*") if p.is_file())

    def read(path: Path) -> bytes:
        return packed_file(path, "edges").data

    files = ((path.relative_to(folder).as_posix(), 0, partial(read, path)) for path in paths)
    return _of_files(folder.name, files)


def _zip(file: File) -> Bundle:
    with parsing(file.name, "zip"):
        archive = zipfile.ZipFile(io.BytesIO(file.data))
        members = (member for member in archive.infolist() if not member.is_dir())
        files = ((m.filename, m.file_size, partial(archive.read, m)) for m in members)
        return _of_files(file.name, files)


def _tar(file: File) -> Bundle:
    """Members are only ever read into memory, and links are not followed."""

    def read(member: tarfile.TarInfo) -> bytes:
        return archive.extractfile(member).read()  # type: ignore[union-attr]

    with parsing(file.name, "tar"):
        archive = tarfile.TarFile(fileobj=io.BytesIO(file.data))
        files = ((m.name, m.size, partial(read, m)) for m in archive if m.isfile())
        return _of_files(file.name, files)


def _workbook(file: File) -> Bundle:
    with parsing(file.name, "Excel"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    filled = {name: sheet for name, sheet in sheets.items() if sheet.height}
    if not filled:
        raise InputError(f"{file.name} has only empty sheets.")
    hidden = {s.name for s in book.sheets_metadata if s.visible != SheetVisibleEnum.Visible}
    slight = {name for name, sheet in filled.items() if min(sheet.height, sheet.width) < 2}
    names = {name: f"{file.name}/{name}" if len(filled) > 1 else file.name for name in filled}
    members = {name: partial(Sheet, names[name], sheet) for name, sheet in filled.items()}
    aside = hidden | slight if filled.keys() - hidden - slight else hidden
    return Bundle(file.name, members, frozenset(aside))


_OPENERS = {"zip": _zip, "tar": _tar, "Excel": _workbook}
