"""The likeliest cases for a class or a tag, and how far such a list can be trusted."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gcn_core.loading.notes import listed
from gcn_core.system.errors import InputError
from gcn_core.tasks.metrics import write_number
from gcn_core.tasks.number import Number
from gcn_core.tasks.target import Target
from gcn_core.tasks.terms import Request, Tested
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.graph import Graph

BINS = 10
Covering = Callable[[Floats], pd.DataFrame]
"""The set or range of each expectation, if the model gives one."""


def sought(target: Target, of: str | None) -> Sequence[int]:
    """The position of the class or tag that is asked for, or else those of the usual ones."""
    return target.sought if of is None else [position_of(target.names, of)]


def position_of(names: Sequence[str], name: str) -> int:
    if str(name) not in names:
        raise InputError(f"The label has no {name!r}. Choose from {listed(names, 30)}.")
    return names.index(str(name))


def likeliest(
    target: Target, ids: pd.Index, expected: Floats, covering: Covering, request: Request
) -> pd.DataFrame:
    """For each name that is sought, the ``top`` of these cases. Of a number, the highest."""
    lists = []
    what = "predicted" if isinstance(target, Number) else "probability"
    for k in sought(target, request.of):
        order = _ranked(expected[:, k])[: request.top]
        rows = {"rank": np.arange(len(order)) + 1, "id": ids[order], "of": target.names[k]}
        ranked = pd.DataFrame(rows | {what: expected[order, k]})
        lists.append(ranked.join(covering(expected[order])))
    return pd.concat(lists, ignore_index=True)


def with_keys(table: pd.DataFrame, graph: Graph) -> pd.DataFrame:
    """Rows that have only a number for an id get what their keys name, to be known by."""
    if not graph.keyed or graph.schema.tables[0].id:
        return table
    rows, cases = graph.arcs, graph.ids[: graph.num_cases].get_indexer(pd.Index(table["id"]))
    for code, key in enumerate(graph.schema.keys):
        own = key.single and key.source == graph.kinds[0].name
        if own and key.name not in (*table.columns, "label", "split", "reasons"):
            named = np.full(graph.num_cases, "", object)
            sources, targets = rows.ends[:, rows.relation == code]
            named[sources] = graph.ids[targets].str.removeprefix(f"{key.target}/")
            table[key.name] = named[cases]
    return table


class Check(NamedTuple):
    """How ranked lists fare on the test cases."""

    table: pd.DataFrame
    sentence: str


def checked(target: Target, tested: Tested, request: Request, pool: int, among: str) -> Check:
    """For lists that are cut from ``pool`` cases, which ``among`` describes."""
    found = _held_out(target, tested, request, pool)
    return Check(found, f"{among} {_sentence(target, found, request, pool)}")


def _held_out(target: Target, tested: Tested, request: Request, pool: int) -> pd.DataFrame:
    """The same lists among the test cases.

    ``precision`` is the share of the first ``top`` that are right, or their mean number. A list
    from a smaller pool reaches further down, so ``same_share`` cuts the test cases equally deep.
    """
    rows = []
    for k, expected, actual in _pairs(target, tested, request.of):
        if len(ranked := actual[_ranked(expected)]):
            top = int(request.top or 1)
            alike = max(round(min(top / pool, 1) * len(ranked)), 1)
            means = ranked[:top].mean(), ranked[:alike].mean(), ranked.mean()
            rows.append((target.names[k], min(top, len(ranked)), len(ranked), *map(float, means)))
    return pd.DataFrame(rows, columns=["of", "top", "tested", "precision", "same_share", "overall"])


def _sentence(target: Target, found: pd.DataFrame, request: Request, pool: int) -> str:
    unit, number = target.unit, isinstance(target, Number)
    if found.empty:
        return "There are no test labels to check such a list on."
    write = write_number if number else "{:.1%}".format
    top, tested = found["top"].max(), found["tested"].max()
    precision, same, overall = (write(found[c].mean()) for c in found.columns[3:])
    name = repr(found["of"][0]) if len(found) == 1 else f"right, on average over {len(found)} lists"
    result = f"the mean is {precision}" if number else f"{precision} are {name}"
    text = (
        f"Of the first {top:,} of the {tested:,} test {unit}, {result}, against {overall} of all."
    )
    wanted = round(found["overall"][0] * found["tested"][0])
    if not number and len(found) == 1 and 0 < wanted < top:
        hits = round(found["precision"][0] * top)
        text += f" That is {hits} of the {wanted} that there are."
    if not 0.8 < tested / pool < 1.25:
        depth = min((request.top or 1) / pool, 1)
        text += f" This list is the top {depth:.1%}; in that share of the test {unit} it is {same}."
    return text


def calibration(target: Target, tested: Tested, of: str | None = None) -> pd.DataFrame:
    """Test cases in bins of their probability, beside the share that turned out right."""
    _, *sides = zip(*_pairs(target, tested, of), strict=True)
    expected, actual = map(np.concatenate, sides)
    bins = np.minimum(expected * BINS, BINS - 1).astype(int)
    groups = pd.DataFrame({"probability": expected, "right": actual}).groupby(bins)
    return groups.mean().assign(count=groups.size()).reset_index(drop=True)


def _pairs(target: Target, tested: Tested, of: str | None) -> Iterator[tuple[int, Floats, Floats]]:
    """Each name that is sought, with what is expected and true of the cases where that is known."""
    answers, cases = tested
    expected, actual = target.expected(answers[cases]), target.actual(cases).astype(np.float64)
    for k in sought(target, of):
        known = ~np.isnan(actual[:, k])
        yield k, expected[known, k], actual[known, k]


def _ranked(expected: Floats) -> Ints:
    """Ties fall at random, since files are often sorted by their label."""
    shuffled = np.random.default_rng(0).permutation(len(expected))
    return shuffled[np.argsort(-expected[shuffled], kind="stable")]
