"""A sweep's runs as tables."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from gcn_core.experiments.baselines import TITLES
from gcn_core.experiments.sweep.cells import Cell, Result
from gcn_core.measures.smoothness import SMOOTHNESS
from gcn_core.system import latex
from gcn_core.tasks import task_named
from gcn_core.tasks.metrics import metric_named

BASELINE = "baseline"
COLUMNS = [
    *("variant", "depth", "seed", "split", "edge_noise"),
    *("train", "val", "test", *SMOOTHNESS, "weight_decay", "epoch", "stopped"),
]


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The sweep so far. Scores are of the one ``metric``."""

    metric: str
    cells: tuple[Cell, ...]
    finished: tuple[Result, ...] = ()
    reused: int = 0
    """How many cells an earlier sweep had left on disk."""
    estimate: float = 0.0
    """Seconds that the other cells were expected to take."""
    side_by_side: int = 1
    """How many are trained at a time."""

    @property
    def table(self) -> pd.DataFrame:
        """Every finished run, the baseline's included."""
        return pd.DataFrame(self.finished, columns=COLUMNS)

    @property
    def rows(self) -> pd.DataFrame:
        """One row a run of a variant."""
        table = self.table
        return table[table["variant"] != BASELINE].reset_index(drop=True)

    @property
    def baseline(self) -> pd.DataFrame:
        """The two-layer MLP, or matrix factorisation, on the same split; one row a seed."""
        table = self.table
        return table[table["variant"] == BASELINE].reset_index(drop=True)

    @property
    def baseline_title(self) -> str:
        return TITLES[task_named(self.cells[0].config.task).baseline]

    @property
    def summary(self) -> pd.DataFrame:
        """Means over seeds and splits, with deviations as ``val_std`` and ``test_std``."""
        groups = self.rows.groupby(["variant", "edge_noise", "depth"], sort=False)
        means = groups[["train", "val", "test", *SMOOTHNESS]].mean()
        spreads = groups[["val", "test"]].std().add_suffix("_std")
        return means.join(spreads).assign(seeds=groups["seed"].nunique()).reset_index()

    @property
    def best(self) -> dict[str, Any] | None:
        """The row of ``summary`` with the best validation score, on the least damaged graph."""
        summary = self.summary.dropna(subset="val")
        if summary.empty:
            return None
        ascending = [True, not metric_named(self.metric).higher_is_better, True]
        ranked = summary.sort_values(["edge_noise", "val", "depth"], ascending=ascending)
        return ranked.to_dict("records")[0]

    @property
    def warnings(self) -> list[str]:
        broken = [row for row in self.finished if row["stopped"]]
        return [f"{len(broken)} runs broke off. {row['stopped']}" for row in broken[:1]]

    @property
    def sentence(self) -> str:
        if not (best := self.best):
            return ""
        metric = metric_named(self.metric)
        return (
            f"Best on validation: depth {best['depth']} with {best['variant']}, whose test "
            f"{metric.title} is {metric.write(best['test'])}, against "
            f"{metric.write(self.baseline['test'].mean())} without the graph "
            f"({self.baseline_title})."
        )

    @property
    def repeats(self) -> str:
        """What a mean is taken over, in words."""
        seeds = len({cell.config.seed for cell in self.cells})
        splits = len({cell.split for cell in self.cells})
        return f"{seeds} seed{'s' * (seeds > 1)}" + f" on each of {splits} splits" * (splits > 1)

    def to_latex(self) -> str:
        """Test scores, with a row for each variant and a column for each depth."""
        metric, summary, best = metric_named(self.metric), self.summary, self.best or {}
        depths, rows = sorted(summary["depth"].unique()), []
        for (variant, noise), own in summary.groupby(["variant", "edge_noise"], sort=False):
            leads = (variant, noise) == (best.get("variant"), best.get("edge_noise"))
            found = own.set_index("depth").reindex(depths)
            scores = [
                latex.score(mean, spread, metric.share, leads and depth == best["depth"])
                for depth, mean, spread in zip(
                    depths, found["test"], found["test_std"], strict=True
                )
            ]
            name = f"{variant}, {noise:.0%} edge noise" if noise else variant
            rows.append([latex.text(name), *scores])
        graphless = self.baseline["test"]
        level = latex.score(graphless.mean(), graphless.std(), metric.share, False)
        rows.append([self.baseline_title, rf"\multicolumn{{{len(depths)}}}{{c}}{{{level}}}"])
        spread = "as mean and standard deviation " * (len(graphless) > 1)
        caption = (
            f"Test {metric.title}{' (%)' * metric.share} by depth, {spread}over {self.repeats}. "
            "The best on validation data is in bold."
        )
        return latex.table(["Model / depth", *map(str, depths)], rows, caption)

    def __repr__(self) -> str:
        return f"Sweep({len(self.finished)} of {len(self.cells)} runs, best={self.best})"
