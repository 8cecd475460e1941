"""Results that show themselves in a notebook."""

from importlib import import_module


class Shown:
    """A small table and a figure. ``plots.notebook`` loads only when they are asked for."""

    def _repr_html_(self) -> str:
        return import_module("gcn_core.plots.notebook").card(self).html

    def _ipython_display_(self) -> None:
        import_module("gcn_core.plots.notebook").show(self)
