"""Tables for a paper."""

from collections.abc import Iterable, Sequence
from math import isnan

_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "²": "$^2$", "\n": " "}
)


def text(words: object) -> str:
    return str(words).translate(_ESCAPES)


def score(mean: float, deviation: float, share: bool, best: bool) -> str:
    """A share is written in per cent. One run has no deviation."""
    if isnan(mean):
        return "--"
    numbers = (f"{100 * v:.1f}" if share else f"{v:.3f}" for v in (mean, deviation) if not isnan(v))
    written = r" $\pm$ ".join(numbers).replace("-", "$-$")
    return rf"\textbf{{{written}}}" if best else written


def table(heads: Sequence[str], rows: Iterable[Sequence[str]], caption: str) -> str:
    """``heads`` and the cells of ``rows`` are LaTeX already."""
    first, *others = (" & ".join(row) + r" \\" for row in (heads, *rows))
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{text(caption)}}}",
        rf"\begin{{tabular}}{{l{'c' * (len(heads) - 1)}}}",
        *(r"\toprule", first, r"\midrule", *others, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
