"""Pieces of HTML for the report and for notebooks. Users' text stays text in them."""

from collections.abc import Iterable
from html import escape

import pandas as pd

from gcn_core.plots.tables import HEADINGS

# Jupyter reads what stands between two dollar signs as TeX, except in elements of these classes.
_NO_TEX = "tex2jax_ignore mathjax_ignore"


def heading(title: str) -> str:
    return f'<p class="{_NO_TEX}"><b>{escape(title)}</b></p>'


def text(*paragraphs: str) -> str:
    return "".join(f'<p class="{_NO_TEX}">{escape(one)}</p>' for one in paragraphs if one)


def bullets(items: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>"


def table(rows: pd.DataFrame, number: str = "{:.1%}") -> str:
    rows = rows.rename(columns=lambda name: HEADINGS.get(name, name.replace("_", " ")))
    return rows.to_html(
        index=False, border=0, na_rep="–", float_format=number.format, classes=_NO_TEX
    )
