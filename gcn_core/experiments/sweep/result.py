"""A sweep's runs as tables."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from gcn_core.measures.smoothness import SMOOTHNESS
from gcn_core.system import latex
from gcn_core.system.shown import Shown
from gcn_core.system.words import count_of
from gcn_core.tasks import task_named
from gcn_core.tasks.metrics import metric_named
from gcn_core.trials.result import Result
from gcn_core.trials.rivals import TITLES
from gcn_core.trials.trial import Trial
from gcn_core.values.progress import Progress

BASELINE = "baseline"
COLUMNS = [
    *("variant", "depth", "seed", "split", "edge_noise"),
    *("train", "val", "test", *SMOOTHNESS, "weight_decay", "epoch", "stopped"),
]
Row = dict[str, Any]


def row(result: Result) -> Row:
    trial, config = result.trial, result.config
    place = {"variant": trial.name, "depth": config.depth, "seed": config.seed}
    place |= {"split": trial.split, "edge_noise": trial.edge_noise}
    return (
        place | result.measures | {"weight_decay": config.weight_decay, "stopped": result.stopped}
    )


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Shown):
    """The sweep so far. Scores are of the one ``metric``."""

    metric: str
    cells: tuple[Trial, ...]
    finished: tuple[Row, ...] = ()
    reused: int = 0
    """How many runs an earlier sweep had left on disk."""
    estimate: float = 0.0
    """Seconds that the other runs were expected to take."""
    side_by_side: int = 1
    """How many are trained at a time."""
    cannot_choose: str = ""
    rivals: tuple[Row, ...] = ()
    """The task's other models without the graph."""
    fair_test: float | None = None
    """With folds, the test score if each fold takes the settings that it validates best."""

    @property
    def progress(self) -> Progress:
        done, total = len(self.finished), len(self.cells)
        return Progress(done, total, f"{done} of {total} runs are done")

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
        if summary.empty or self.cannot_choose:
            return None
        ascending = [True, not metric_named(self.metric).higher_is_better, True]
        ranked = summary.sort_values(["edge_noise", "val", "depth"], ascending=ascending)
        best = ranked.to_dict("records")[0]
        return best if self.fair_test is None else best | {"test": self.fair_test}

    @property
    def warnings(self) -> list[str]:
        found = []
        if broken := [row for row in self.finished if row["stopped"]]:
            found.append(f"{count_of(len(broken), 'run')} broke off. {broken[0]['stopped']}")
        if idle := int((self.rows["epoch"] == 0).sum()):
            found.append(f"{count_of(idle, 'run')} stayed untrained: no epoch beat the start.")
        return found

    @property
    def sentence(self) -> str:
        if not (best := self.best):
            return self.cannot_choose
        metric, rows = metric_named(self.metric), self.rows
        part, title = ("val", "validation") if pd.isna(best["test"]) else ("test", "test")
        own = rows[(rows["variant"] == best["variant"]) & (rows["depth"] == best["depth"])]
        whose = "whose" if self.fair_test is None else "and if each fold chooses for itself, the"
        so_far = " so far" if self.progress.share < 1 else ""
        variant = best["variant"] if own["epoch"].any() else f"{best['variant']} (untrained)"
        text = (
            f"Best on validation{so_far}: depth {best['depth']} with {variant}, {whose} {title} "
            f"{metric.title} is {metric.write(best[part])}"
        )
        graphless = pd.DataFrame([*self.baseline.to_dict("records"), *self.rivals], columns=COLUMNS)
        if (scores := graphless.groupby("variant")[part].mean().dropna()).empty:
            return f"{text}."
        rival = max(scores.index, key=lambda name: metric.merit(scores[name]))
        name = TITLES.get(rival, self.baseline_title).removesuffix(" without the graph")
        return f"{text}, against {metric.write(scores[rival])} without the graph ({name})."

    @property
    def repeats(self) -> str:
        """What a mean is taken over, in words. A sweep that was stopped may lack some seeds."""
        done, splits = self.summary["seeds"], len({cell.split for cell in self.cells})
        most = int(done.max()) if len(done) else len({cell.config.seed for cell in self.cells})
        seeds = (f"{done.min()} to " if done.nunique() > 1 else "") + count_of(most, "seed")
        return f"{seeds} on each of {splits} splits" if splits > 1 else seeds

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
        spread = "as mean and standard deviation " if len(graphless) > 1 else ""
        title = f"{metric.title} (%)" if metric.share else metric.title
        caption = (
            f"Test {title} by depth, {spread}over {self.repeats}. "
            "The best on validation data is in bold."
        )
        return latex.table(["Model / depth", *map(str, depths)], rows, caption)

    def __repr__(self) -> str:
        return f"Sweep({len(self.finished)} of {len(self.cells)} runs, best={self.best})"
