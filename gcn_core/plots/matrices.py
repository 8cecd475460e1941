"""Small matrices as HTML tables, so that their numbers can be read, copied and searched."""

from collections.abc import Collection, Iterable
from html import escape

import numpy as np

from gcn_core.plots import style
from gcn_core.values.arrays import Floats

# Tints and currentColor suit a light page and a dark one alike.
CSS = f"""
.equation {{ display: flex; flex-wrap: wrap; align-items: center; gap: 0.6rem }}
.equation > span {{ font-size: 1.2rem; opacity: 0.7; padding-top: 2.6rem }}
.matrix {{ border-collapse: collapse; font-size: 0.9rem; font-variant-numeric: tabular-nums }}
.matrix caption {{
  caption-side: top; padding: 0; color: inherit; font-size: 1rem; font-weight: 600;
  text-align: center; white-space: nowrap;
}}
.matrix th {{ height: 1.2rem; padding: 0 0.3rem; font-size: 0.75rem; font-weight: 400;
  opacity: 0.6; text-align: right }}
.matrix td {{ min-width: 1.7rem; padding: 0.25rem 0.35rem; text-align: right; white-space: nowrap;
  border: 1px solid {style.GRID} }}
.matrix .zero {{ color: color-mix(in srgb, currentColor 45%, transparent) }}
.matrix .read {{ background: {style.ORANGE}40 }}
.matrix .picked {{ background: {style.BLUE}55; font-weight: 600 }}
"""


def number(value: float) -> str:
    """Whole numbers exactly and fractions to three decimals, unless very large or very small."""
    value = float(value)
    long = abs(value) >= 1e5 or 1e-6 < abs(value) < 1e-3
    text = f"{value:.1e}" if long else f"{value:z.3f}".rstrip("0").rstrip(".")
    return text.replace("-", "−")


def vector(values: Iterable[float]) -> str:
    return f"({', '.join(map(number, values))})"


def matrix(
    name: str,
    values: Floats,
    *,
    picked: int | None = None,
    read: Collection[int] = (),
    by_node: bool = True,
    square: bool = False,
) -> str:
    """A table named ``name``, with the row ``picked`` and the rows that it reads marked.

    ``by_node`` numbers the rows as nodes, and ``square`` the columns too.
    """
    table = np.reshape(values, (len(values), -1))
    numbers = (k + 1 if square else "" for k in range(table.shape[1]))
    corner = "<th></th>" if by_node else ""
    head = corner + "".join(f'<th scope="col">{k}</th>' for k in numbers)
    body = ""
    for k, row in enumerate(table):
        mark = "picked" if k == picked else "read" if k in read else ""
        cells = (_cell(number(value), mark) for value in row)
        label = f'<th scope="row">{k + 1}</th>' if by_node else ""
        body += f"<tr>{label}{''.join(cells)}</tr>"
    return (
        f'<table class="matrix"><caption>{escape(name)}</caption>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )


def _cell(text: str, mark: str) -> str:
    classes = f"{mark} zero" if text == "0" else mark
    return f'<td class="{classes}">{text}</td>'


def equation(*parts: str) -> str:
    """Tables from ``matrix``, alternating with the signs between them."""
    row = (f"<span>{escape(part)}</span>" if k % 2 else part for k, part in enumerate(parts))
    return f'<style>{CSS}</style><div class="equation">{"".join(row)}</div>'
