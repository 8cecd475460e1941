"""What column names mean, in plain tables and in those of Gephi, Neo4j, Gremlin and SNAP."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from gcn_core.loading.notes import listed
from gcn_core.loading.options import flag
from gcn_core.system.errors import InputError


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


SOURCE = _set(
    "source src from start orig origin head subject sender citing follower parent caller payer"
)
TARGET = _set(
    "target tgt dst dest destination to end tail object receiver recipient cited followee "
    "followed child callee payee"
)
WEIGHT = _set("weight weights edgeweight")
RELATION = _set(
    "relation rel relationship predicate edgetype reltype relationtype relationshiptype type label"
)
ID = _set("id node nodeid vertex vertexid key nodekey")
LABEL = _set("label labels class y target classlabel nodelabel graphlabel")
LABEL_HINTS = _set("label class category type group community cluster topic club subject")
SPLIT = _set("split set subset partition")
TIME = _set("time date timestamp datetime year at")
MOMENT = _set("time timestamp ts date datetime unixtime epoch")
PERIODS = _set(
    "jan feb mar apr may jun jul aug sep oct nov dec january february march april june july august "
    "september october november december q h week part old new today tomorrow"
)
"""Words in the names of files that are pieces of one table."""
NOT_AN_EVENT = _set("release released publication published birth dob signup registered joined")
"""Words in the names of dates that belong to a user or an item, not to their meeting."""
USER = _set(
    "user uid customer cust client visitor reviewer buyer shopper listener viewer reader "
    "subscriber learner"
)
ITEM = _set(
    "item iid product prod sku stock asin parentasin isbn movie film anime video song track artist "
    "album book article news game app recipe course business venue restaurant hotel"
)
PARTNER = _set(
    "friend follower manager boss supervisor parent child referrer referred sponsor mentor buyer "
    "seller payer payee caller callee contact partner counterparty neighbor neighbour peer other "
    "related similar ref reference winner loser home away opponent reply replied previous next "
    "rater ratee trustor trustee lender borrower coauthor colleague spouse owner beneficiary"
)
"""Words for the part that a node plays towards another, which may be of its own kind."""
ABOVE = _set("parent manager boss supervisor")
"""Of those, the words for the node that another belongs to."""
THINGS = _set(
    "patient doctor hospital author paper student teacher school account merchant device card drug "
    "gene disease protein compound company store shop supplier actor director group club tag"
)
"""With ``USER`` and ``ITEM``, words for kinds of node."""
AMOUNT = _set(
    "rating ratings score stars overall count counts plays playcount quantity price value"
)
OUTCOME = _set("label y click clicked exists isedge")
GRAPH = _set("graph graphid graphidx graphindex graphindicator graphname moleculeid molid")
GRAPH_HINTS = _set("gid molecule mol moleculename compound compoundid network networkid")
INDEX = "index"
"""The name given to the nameless first column that pandas and R write."""
END = SOURCE | TARGET
PARTS = {
    **dict.fromkeys(["train", "training"], 0),
    **dict.fromkeys(["val", "valid", "validation", "validate", "dev"], 1),
    **dict.fromkeys(["test", "testing"], 2),
}

_KEYS = ID | {INDEX}
_USUAL = WEIGHT | RELATION | ID | LABEL | SPLIT | {"name", "category"}
_FILLERS = re.compile("^(id|node|vertex|name)+|(id|node|vertex|name)+$")
_TYPE_SUFFIX = re.compile(
    r":(string|int|long|short|byte|float|double|bool|boolean|date|datetime|token)"
    r"(\((single|set)\))?(\[\])?$",
    re.IGNORECASE,
)
MODE = "two_mode"
"""The column that says which side of a two-mode network a node is on."""
NEO4J = re.compile(r":(START_ID|END_ID|ID|TYPE|LABEL|IGNORE)(?:\((.*)\))?(\{.*\})?$", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


@lru_cache(2**16)
def words(name: str) -> tuple[str, ...]:
    """``FromNodeId`` is from, node, id. ``dist:int`` is dist. ``movie:ID(Film)`` is id."""
    if ":" in name:
        name = neo4j[1] if (neo4j := NEO4J.search(name)) else _TYPE_SUFFIX.sub("", name)
    return tuple(_WORD.findall(_HUMP.sub(" ", name).casefold()))


@lru_cache(2**16)
def plain(name: str) -> str:
    return "".join(words(name))


def end_word(name: str) -> str:
    """A name without the words that any end may carry: ``source_node_id`` is source."""
    return _FILLERS.sub("", plain(name))


def is_identifier(name: str) -> bool:
    return plain(name) in _KEYS or words(name)[-1:] in (("id",), ("uuid",), ("suid",), ("idx",))


def stem(name: str) -> str:
    """What a column identifies, or a table lists: ``CompanyID`` and ``companies`` are company."""
    kept = list(words(name))
    if len(kept) > 1 and kept[-1] in ("id", "ids", "uuid", "idx", "key", "no", "code"):
        kept.pop()
    text = re.sub("ies$", "y", "_".join(kept).replace("movies", "movie"))
    return re.sub("(?<=ss|ch|sh)es$|(?<=x)es$|(?<![su])s$", "", text) or name


def is_thing(name: str) -> bool:
    return stem(name) in USER | ITEM | THINGS


def plays_a_part(name: str) -> bool:
    return bool({*words(name)} & (PARTNER | END))


def is_known(name: str) -> bool:
    """Whether a cell is a column name rather than a value. A single letter could be either."""
    known = plain(name) in _USUAL or end_word(name) in END
    return len(name) > 1 and (known or is_identifier(name))


def of_side(columns: Collection[str], side: int) -> list[str]:
    """Those named like users (side 0) or items (1); of ``movie`` and ``movie_id``, the id."""
    for suffix in ("(id|idx|index|key|no|code)", "(s|name|title)?"):
        pattern = re.compile(f"({'|'.join((USER, ITEM)[side])}){suffix}")
        if found := [name for name in columns if pattern.fullmatch(plain(name))]:
            return found
    return []


def among(wanted: str | None, columns: Iterable[str]) -> list[str]:
    """The columns that an option may mean."""
    return [name for name in columns if wanted and plain(name) == plain(wanted)]


def meant(wanted: str, columns: Collection[str]) -> list[str]:
    """As ``among``, except that a column of exactly that name is the only one."""
    return [wanted] if wanted in columns else among(wanted, columns)


def find(wanted: str, columns: Collection[str], option: str, where: str) -> str:
    """The column that a user means, forgiving letter case and type suffixes."""
    if len(alike := meant(wanted, columns)) == 1:
        return alike[0]
    remedy = f"Leave out {flag(option)}"
    if columns:
        remedy = f"Set {flag(option)} to one of {listed(columns)}"
    raise InputError(f"{where} has no free column {wanted!r}. {remedy}.")


def names_user_and_item(row: Collection[str]) -> bool:
    return bool(of_side(row, 0) and of_side(row, 1))


def names_source_and_target(row: Iterable[str]) -> bool:
    found = {end_word(cell) for cell in row}
    return bool(found & SOURCE and found & TARGET)


def names_both_ends(row: Collection[str]) -> bool:
    return names_source_and_target(row) or names_user_and_item(row)


def numbered(count: int) -> list[str]:
    """Names for the columns of a table that has no header."""
    return [f"column_{j + 1}" for j in range(count)]


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names in order, with ``_2``, ``_3`` and so on after those that repeat."""
    taken: dict[str, int] = {}
    for name in names:
        free = name
        while free in taken:
            taken[name] += 1
            free = f"{name}_{taken[name]}"
        taken[free] = 1
    return list(taken)
