"""The keys between tables, from their names and values, and from what the user says."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gcn_core.loading import dates, names
from gcn_core.loading.ids import Cells, as_integers, found_in
from gcn_core.loading.key_values import as_ids, entries, list_separator
from gcn_core.loading.notes import CHOSEN, Notes
from gcn_core.loading.options import ReadOptions, several
from gcn_core.loading.related.database import Hints, Place, Tables, all_places, required
from gcn_core.system.errors import InputError
from gcn_core.values.schema import Key

AN_END = "it is an end of the edges"
FEWEST_VALUES = 10
"""A column with fewer is a category, and would join nearly everything."""


def told_keys(tables: Tables, options: ReadOptions, hints: Hints) -> dict[Place, tuple[str, str]]:
    """What a column names, or nothing if it is no key, and the reason."""
    found = {place: (target, AN_END) for place, target in hints.keys.items()}
    for word in several(options.keys):
        column, equals, target = map(str.strip, word.partition("="))
        if not equals:
            raise InputError(
                f"In --keys, {word!r} does not say what it names. Write {word}=TABLE, or {word}= "
                "if it is no key."
            )
        meant = [t for t in tables if t.lower() in (target.lower(), target.lower().split(".")[0])]
        found |= dict.fromkeys(required(column, tables, "keys"), ([*meant, target][0], CHOSEN))
    return found


@dataclass(frozen=True, eq=False)
class KeyFinder:
    tables: Tables
    ids: dict[str, str]
    kinds: dict[str, str]
    """Of each table."""
    taken: Collection[Place]
    """Columns such as the label, which are no keys."""
    options: ReadOptions
    notes: Notes

    @cached_property
    def _listed(self) -> dict[str, Cells]:
        """The ids of each kind that has some."""
        owners = (title for title, kind in self.kinds.items() if title == kind and self.ids[title])
        return {title: as_ids(self.tables[title][self.ids[title]]) for title in owners}

    @cached_property
    def _free(self) -> list[Place]:
        taken = {*self.taken, *self.ids.items()}
        return [place for place in all_places(self.tables) if place not in taken]

    def keys(self, told: dict[Place, tuple[str, str]]) -> list[Key]:
        found = [self._key(place, *told[place]) for place in told if told[place][0]]
        found += filter(None, (self._foreign(place) for place in self._free if place not in told))
        for word in several(self.options.link_by, {name for _, name in self._free}):
            found += self._linked(word, _used(found))
        found += self._ownerless({*told, *_used(found)})
        repeated = {name for name, count in Counter(k.name for k in found).items() if count > 1}
        return [k._replace(name=f"{k.table}.{k.name}") if k.name in repeated else k for k in found]

    def offers(self, keys: list[Key]) -> list[Place]:
        """The other columns that would do for ``link_by``."""
        return [place for place in self._free if place not in _used(keys) and self._recurs(place)]

    def _key(self, place: Place, target: str, reason: str) -> Key:
        title, name = place
        if target in self.tables and not self.ids[target]:
            raise InputError(
                f"The rows of {target} have no ids, so {title}.{name} cannot name them. Set --id "
                f"to {target}.COLUMN."
            )
        separator = "" if reason == AN_END else list_separator(self.tables[title][name])
        target = self.kinds.get(target, target)
        return Key(name, title, (name,), self.kinds[title], target, reason, separator)

    def _values(self, place: Place) -> Cells:
        """The distinct ones near the top, which are enough to tell a key."""
        column = self.tables[place[0]][place[1]].head(50_000)
        return entries(column, list_separator(column), self.options.blanks)[1].unique()

    def _foreign(self, place: Place) -> Key | None:
        title, name = place
        if not self._listed.keys() - {title} and not self._may_name_own_rows(place):
            return None
        if not len(values := self._values(place)):
            return None
        shares = {kind: found_in(values, ids) / len(values) for kind, ids in self._listed.items()}
        named = [kind for kind in shares if self._is_named_after(name, kind)]
        if kind := max(named, key=shares.__getitem__, default=None):
            if shares[kind] > 0.2:
                return self._key(place, kind, f"its name and values match {kind}.{self.ids[kind]}")
            if names.is_identifier(name):
                self.notes.warn(
                    f"{title}.{name} is named like a key of {kind}, but only {shares[kind]:.0%} of "
                    f"its values are in {kind}.{self.ids[kind]}. Spell them alike, or confirm it "
                    f"with --keys {title}.{name}={kind}."
                )
        held = [kind for kind, share in shares.items() if share >= 0.9 and len(values) > 1]
        held = [kind for kind in held if self._is_no_chance(name, values, kind)]
        if not held:
            return None
        above = (names.ABOVE | {"reply"}) & {*names.words(name)}
        kind = title if above and title in held else min(held, key=lambda k: len(self._listed[k]))
        return self._key(place, kind, f"its values are those of {kind}.{self.ids[kind]}")

    def _may_name_own_rows(self, place: Place) -> bool:
        """By its name, or because it holds words that are the ids of other rows."""
        title, name = place
        if names.plays_a_part(name):
            return True
        top = self.tables[title][name].head()
        if title not in self._listed or top.numbers.count:
            return False
        ids, values = self._listed[title], self._values(place)
        copied = np.mean(np.asarray(top.text) == np.asarray(ids[: len(top)])) > 0.5
        return not copied and found_in(values, ids) >= 0.9 * len(values)

    def _is_named_after(self, name: str, kind: str) -> bool:
        own = names.stem(self.ids[kind])
        stems = {names.stem(kind)} | ({own} - names.ID - {"name", "code", names.INDEX})
        return any(f"_{names.stem(name)}".endswith(f"_{stem}") for stem in stems)

    def _is_no_chance(self, name: str, values: Cells, kind: str) -> bool:
        """Any small numbers are among ids that count from 1."""
        if (numbers := as_integers(self._listed[kind])) is None:
            return True
        scattered = len(numbers) < np.ptp(numbers) / 4 and len(values) > 3
        part = names.plays_a_part(name) and (names.is_identifier(name) or len(values) > 20)
        return bool(scattered or part)

    def _linked(self, word: str, used: set[Place]) -> Iterator[Key]:
        """The columns of one pattern are one relation."""
        found = [place for place in required(word, self.tables, "link_by") if place not in used]
        if taken := [".".join(place) for place in found if place in self.taken]:
            raise InputError(
                f"{taken[0]} is the label or the split, so it cannot join rows too. Take it "
                "out of --link-by."
            )
        for title in dict(found):
            columns = tuple(name for own, name in found if own == title)
            name = word.removeprefix(f"{title}.") if "*" in word else columns[0]
            kind = re.sub(r"[\W_]*\*[\W_]*", "_", name).strip("_") or "value"
            kind = f"{kind} value" if kind in self.tables else kind
            separator = max(list_separator(self.tables[title][column]) for column in columns)
            yield Key(name, title, columns, self.kinds[title], kind, CHOSEN, separator)

    def _ownerless(self, used: set[Place]) -> Iterator[Key]:
        """An id that several tables use, though none lists what it names."""
        found = [p for p in self._free if p not in used and _is_id_of_something(p[1])]
        for title, name in found:
            others = [p for p in found if p[0] != title and names.stem(p[1]) == names.stem(name)]
            if any(found_in(self._values((title, name)), self._values(p)) for p in others):
                yield self._key((title, name), names.stem(name), f"{others[0][0]} has it too")

    def _recurs(self, place: Place) -> bool:
        column = self.tables[place[0]][place[1]].head(50_000)
        named = names.is_identifier(column.name) or names.is_thing(column.name)
        measures = column.head().numbers.count and not named
        if measures or dates.holds_dates(column):
            return False
        values = entries(column, list_separator(column), self.options.blanks)[1]
        fewest = 2 if names.is_identifier(column.name) else min(FEWEST_VALUES, len(column) // 4)
        return max(fewest, 2) <= len(values.unique()) < 0.9 * len(values)


def _is_id_of_something(name: str) -> bool:
    words = names.words(name)
    return len(words) > 1 and words[-1] == "id"


def _used(keys: list[Key]) -> set[Place]:
    return {(key.table, name) for key in keys for name in key.columns}
