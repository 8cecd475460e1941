"""The columns that hold the user's own split: words such as train, or masks."""

import re

import numpy as np

from gcn_core.loading import names
from gcn_core.loading.blueprint import SplitColumns, part_codes
from gcn_core.loading.infer.roles import BY_NAME, settle
from gcn_core.loading.notes import Notes
from gcn_core.loading.table import Column


def _candidates(free: dict[str, Column]) -> tuple[list[str], dict[str, int], list[str]]:
    """Columns of words, a set of masks with the part of each, and masks that stand alone."""
    worded = [name for name, column in free.items() if _is_split(column)]
    marked = {name: code for name in free if (code := _mask_code(free[name])) >= 0}
    masks = marked if 0 in marked.values() and len(marked) > 1 else {}
    lone = [name for name, code in marked.items() if code == 0 and names.plain(name) != "train"]
    return worded, masks, [name for name in lone if _is_mask(free[name])]


def split_columns(columns: dict[str, Column]) -> list[str]:
    return [name for found in _candidates(columns) for name in found]


def choose_split(
    free: dict[str, Column], where: str, wanted: str | None, notes: Notes
) -> tuple[SplitColumns | None, set[str]]:
    """The split, and all columns that describe one, which must not become features."""
    worded, masks, lone = _candidates(free)
    found = worded or sorted(masks, key=masks.__getitem__) or lone
    guess = (found[0], BY_NAME) if found else (None, "no column says train, val or test")
    name = settle("split_column", wanted, guess, list(free), where, notes)
    if name is None:
        return None, set()
    split = SplitColumns("words", {name: -1})
    if name in masks:
        split = SplitColumns("masks", masks)
    elif (name in lone or wanted) and _is_mask(free[name]):
        # True trains and the rest test, unless the name says otherwise, as is_test does.
        part = max(_mask_code(free[name]), names.PARTS.get(names.plain(name), 0))
        split = SplitColumns("mask", {name: part})
    taken = dict.fromkeys([name, *worded, *masks])
    notes.itemise(
        "Other split columns left unused, except by a sweep with --splits all",
        (n for n in taken if n not in split.parts),
    )
    return split, set(taken)


def _is_split(column: Column) -> bool:
    if names.plain(column.name) == "split":
        return True
    if column.plain is not None or len((top := column.head()).sizes) >= 12:
        return False
    named = names.plain(column.name) in names.SPLIT
    if (not named and part_codes(top).min() < -1) or top.numbers.count:
        return False
    if not 0 < len(column.sizes) < 12:
        return False
    found = set(np.unique(part_codes(column)))
    return {0, 2} <= found and (-2 not in found or named)


def _mask_code(column: Column) -> int:
    """A bare ``train`` or ``test`` may be a word of a bag of words, unless it is true or false."""
    if (name := names.plain(column.name)) in names.PARTS:
        spelt = column.head().series().str.lower().isin(["true", "false", ""]).all()
        return names.PARTS[name] if spelt else -1
    found = re.fullmatch("is(.+)|(.+)mask", name)
    return names.PARTS.get(found[1] or found[2], -1) if found else -1


def _is_mask(column: Column) -> bool:
    return column.numbers.clean and not column.numbers.not_binary.any()
