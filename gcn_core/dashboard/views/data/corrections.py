"""The guesses made in reading a visitor's files, each with a chance to correct it."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import streamlit as st

from gcn_core.dashboard.runtime.display import TASKS, control
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.upload import Upload
from gcn_core.dashboard.runtime.widgets import mirror
from gcn_core.loading.options import ReadOptions, several
from gcn_core.values.load_report import Role

OPTIONS = {option.name: option for option in fields(ReadOptions)}


@dataclass(frozen=True)
class Corrections:
    """Widgets for one upload. A change reads its files again, with all the other corrections."""

    session: Session
    upload: Upload
    prefix: str
    """Of the widgets' keys: the graph in use and files that failed can both be on the page."""

    @property
    def _roles(self) -> list[Role]:
        """The label comes first, as it is corrected most often. ``split_by`` is never guessed."""
        roles = {role.option: role for role in self.upload.roles if role.choices}
        if label := roles.get("label"):
            roles.setdefault("split_by", Role("split_by", None, "", label.choices))
        return sorted(roles.values(), key=lambda role: role.option != "label")

    def roles(self) -> None:
        for role in (role for role in self._roles if role.option == "link_by"):
            self._links(role)
        single = [role for role in self._roles if role.option != "link_by"]
        for role, cell in zip(single, _cells(5), strict=False):
            chosen = self.upload.options.get(role.option, role.column) or ""
            names = list(dict.fromkeys(["", *role.choices, chosen]))
            cell.selectbox(
                control(role.option),
                names,
                names.index(chosen),
                format_func=lambda column: column or "(none)",
                **self._bound(role.option, chosen, role.reason),
            )

    def _links(self, role: Role) -> None:
        chosen = several(self.upload.options.get("link_by"))
        offered = list(dict.fromkeys([*role.choices, *chosen]))
        common = self._bound("link_by", chosen)
        st.multiselect(control("link_by"), offered, chosen, accept_new_options=True, **common)

    def others(self, expanded: bool) -> None:
        shown = {role.option for role in self._roles}
        with st.expander("How to read the files", expanded=expanded):
            for name, cell in zip([n for n in OPTIONS if n not in shown], _cells(4), strict=False):
                with cell:
                    self._option(name)

    def _option(self, name: str) -> None:
        option, label = OPTIONS[name], control(name)
        value = self.upload.options.get(name, option.default)
        common = self._bound(name, value)
        if choices := option.metadata.get("choices"):
            place = None if value is None else choices.index(value)
            words = TASKS.__getitem__ if name == "task" else str
            st.selectbox(label, choices, place, words, placeholder="guess", **common)
        elif option.type is bool:
            st.toggle(label, value, **common)
        elif option.type == bool | None:
            answers = {False: "no", True: "yes"}
            place = None if value is None else int(value)
            st.selectbox(label, answers, place, answers.__getitem__, placeholder="guess", **common)
        elif option.type == int | None:
            st.number_input(label, value=value, step=1, **common)
        else:
            common = self._bound(name, value, blank_is_default=True)
            st.text_input(label, value, **common)

    def _bound(self, name: str, value: Any, reason: str = "", **how: bool) -> dict[str, Any]:
        help = OPTIONS[name].metadata["help"] + (f" Now: {reason}." if reason else "")
        return mirror(f"{self.prefix}_{name}", value, partial(self._correct, name, **how), help)

    def _correct(self, name: str, value: Any, blank_is_default: bool = False) -> None:
        options = self.upload.options | {name: (value or None) if blank_is_default else value}
        if name == "label":  # These were answers about the column before.
            options |= {"bins": None, "as_classes": False, "label_kind": None}
        if isinstance(value, list):
            options |= {name: ",".join(value) or None}
        if name == "split_by":
            options |= {"split_by": value or None, "split_column": None}
        self.session.read(replace(self.upload, options=options))


def _cells(across: int) -> Iterable[Any]:
    while True:
        yield from st.columns(across)
