"""Write the reference's tables of commands, flags, settings and presets from the code.

python -m docs.generate

A page asks for a table with the lines ``<!--NAME-->`` and ``<!--end-->``.
"""

import re
from argparse import BooleanOptionalAction
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gcn_core.cli.flags import COMMANDS, DATA, OPTIONS, Flag
from gcn_core.loading.options import flag
from gcn_core.settings.config import SETTINGS, Config, applies
from gcn_core.settings.presets import PRESETS, configure
from gcn_core.settings.scopes import MODELS, TASKS

REFERENCE = Path(__file__).parent / "reference"
Rows = Iterator[Sequence[str]]
"""The header, and then each row's cells."""


def commands() -> Rows:
    yield "Command", "Purpose"
    for name, command in COMMANDS.items():
        yield f"`{name}`", command.about


def flags() -> Rows:
    """Those that are neither settings nor about the data."""
    elsewhere = [one.help for one in DATA if one.group != "output"] + [
        one.metadata["help"] for one in SETTINGS.values()
    ]
    takers: dict[tuple[str, str], list[str]] = {}
    for name, command in COMMANDS.items():
        for one in command.flags:
            if one.help not in elsewhere and one.group != "model" and one.name.startswith("--"):
                takers.setdefault((_spelt(one), one.help), []).append(name)
    yield "Flag", "Commands", "Meaning"
    for (spelt, help), names in sorted(takers.items()):
        yield spelt, ", ".join(names), help


def data_flags(group: str) -> Rows:
    yield "Flag", "Meaning"
    defaults = {flag(name): option.default for name, option in OPTIONS.items()}
    for one in DATA:
        if one.group == group:
            default = defaults.get(one.name)
            yield _spelt(one), f"{one.help} Default: `{default}`." if default else one.help


def settings() -> Rows:
    yield "Setting and default", "Meaning"
    for name, setting in SETTINGS.items():
        about = setting.metadata["help"]
        others = setting.metadata.get("choices", ())[1:]
        if any(f"{other}:" not in about for other in others):  # Some helps explain each one.
            about += f" Others: {', '.join(others)}."
        elif "range" in setting.metadata:
            about += " ({:,}–{:,})".format(*setting.metadata["range"])
        yield _assignments({name: setting.default}), about


def presets() -> Rows:
    names: dict[str, list[str]] = {}
    for name in PRESETS:
        values = vars(configure(name))
        # What the task itself changes has a table of its own.
        usual = vars(Config()) | dict(TASKS[values["task"]].recipe)
        changes = {k: v for k, v in values.items() if v != usual[k] and applies(k, values)}
        if changes.get("model") == name:
            del changes["model"]
        names.setdefault(_assignments(changes) or "None", []).append(f"`{name}`")
    yield "Preset", "Changes"
    for text, same in names.items():
        yield ", ".join(same), text


def recipes() -> Rows:
    yield "Task", "Preset", "Changes"
    for name, task in TASKS.items():
        yield (
            f"`{name}`",
            f"Networks; `{task.default_preset}` by default",
            _assignments(task.recipe) or "None",
        )
    for model, scope in MODELS.items():
        for name, recipe in scope.recipes.items():
            yield f"`{name}`", f"`{model}`", _assignments(recipe)


TABLES: dict[str, Callable[[], Rows]] = {
    "commands": commands,
    "flags": flags,
    "files": lambda: data_flags("files"),
    "reading": lambda: data_flags("reading"),
    "columns": lambda: data_flags("columns"),
    "settings": settings,
    "presets": presets,
    "recipes": recipes,
}


def filled(page: str) -> str:
    """The page's text with each of its tables written afresh."""

    def fill(marker: re.Match[str]) -> str:
        return f"<!--{marker[1]}-->\n{_table(TABLES[marker[1]]())}\n<!--end-->"

    return re.sub(r"<!--(\w+)-->\n.*?<!--end-->", fill, page, flags=re.DOTALL)


def _table(rows: Rows) -> str:
    header = next(rows)
    return "\n".join([_line(header), "|---" * len(header) + "|", *map(_line, rows)])


def _line(cells: Iterable[str]) -> str:
    escaped = (cell.replace("|", r"\|").replace("*", r"\*") for cell in cells)
    return f"| {' | '.join(escaped)} |"


def _spelt(one: Flag) -> str:
    if one.how.get("action") is BooleanOptionalAction:
        return f"`--[no-]{one.name.removeprefix('--')}`"
    if "choices" in one.how:
        return f"`{one.name}` " + ", ".join(one.how["choices"])
    return f"`{one.name} {one.how['metavar']}`" if "metavar" in one.how else f"`{one.name}`"


def _assignments(values: Mapping[str, Any]) -> str:
    return " ".join(f"`{name}={value}`" for name, value in values.items())


if __name__ == "__main__":
    for path in sorted(REFERENCE.glob("*.md")):
        path.write_text(filled(path.read_text("utf-8")), "utf-8")
