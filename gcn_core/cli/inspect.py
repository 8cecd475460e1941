"""``gcn-lab inspect``"""

from argparse import Namespace

from gcn_core.cli.common import graph_from, show
from gcn_core.cli.console import warn_all
from gcn_core.cli.outputs import Outputs
from gcn_core.loading.summary import summarise
from gcn_core.values.graph import Graph

MOST_CLASSES = 20


def run(arguments: Namespace) -> None:
    with Outputs(arguments, others=["picture"]) as outputs:
        graph = graph_from(arguments, quiet=True)
        outputs.page("picture", lambda: _drawing(graph))
        _describe(arguments, graph)


def _drawing(graph: Graph) -> str:
    from gcn_core.plots.report import drawing  # Plotly and torch take seconds to load.

    return drawing(graph)


def _describe(arguments: Namespace, graph: Graph) -> None:
    report, summary, keys = graph.report, summarise(graph), graph.schema.keys
    counts = {
        key: value
        for key, value in summary.items()
        if isinstance(value, int | float) or key == "label_kind"
    }
    by_class = summary.get("class_sizes", summary.get("tag_sizes", {}))
    sizes = [f"{name}: {size}" for name, size in by_class.items()]
    if len(sizes) > MOST_CLASSES:
        sizes = [*sizes[:MOST_CLASSES], "…"]
    show(
        arguments,
        {"name": graph.name, **summary},
        f"{graph.name}\n{report.about}".strip(),
        *(
            f"{name}\n{preview.head(3).to_string(index=False, max_cols=10, max_colwidth=24)}"
            for name, preview in report.previews.items()
        ),
        "\n".join(f"{r.option:<13}{r.column or '-':<20} {r.reason}" for r in report.roles),
        "\n".join(f"{key.name}: {key.source} → {key.target}; {key.reason}" for key in keys),
        ", ".join(f"{kind.size:,} of the kind {kind.name}" for kind in graph.kinds),
        "\n".join(f"{key.replace('_', ' '):<18}{value}" for key, value in counts.items()),
        ", ".join(sizes),
        f"{summary['edge_rows']:,} edge rows were read and {graph.num_edges:,} edges kept.",
        "\n".join(
            f"{c.count:>9,} {c.what}" + (f" ({'; '.join(c.examples)})" if c.examples else "")
            for c in report.changes
        ),
    )
    warn_all(report.warnings)
