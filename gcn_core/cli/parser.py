"""From the words of a command line to its arguments."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

from gcn_core import __version__
from gcn_core.cli.flags import COMMANDS, SEVERAL_FILES
from gcn_core.settings.own_layer import OwnLayer
from gcn_core.system.errors import InputError


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def parse(argv: Sequence[str] | None) -> Namespace:
    """A flag that is not given is absent from the result, so that presets and guesses apply."""
    parser = _Parser(prog="gcn-lab", description="See what depth does to a GCN on your graph.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        sub = commands.add_parser(
            name,
            help=command.about,
            description=command.about,
            usage="%(prog)s RUN [FLAGS]" if name == "predict" else "%(prog)s [FLAGS]",
            add_help=False,  # It would have a group of its own, above the common flags.
            allow_abbrev=False,
            argument_default=SUPPRESS,
        )
        for title, flags in command.grouped().items():
            group = sub.add_argument_group(title)
            for flag in flags:
                group.add_argument(flag.name, help=flag.help.replace("%", "%%"), **flag.how)
            if title == "common":
                group.add_argument("-h", "--help", action="help", help="Show this help.")

    arguments, unknown = parser.parse_known_args(argv)
    if arguments.command == "app":
        arguments.streamlit_flags = unknown
    elif unknown:
        commands.choices[arguments.command].error(f"unrecognised arguments: {' '.join(unknown)}")
    _convert(vars(arguments))
    return arguments


def given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names if name in arguments}


def _convert(values: dict[str, Any]) -> None:
    """Turn what argparse has gathered into what the library takes."""
    for name in values.keys() & SEVERAL_FILES:
        files = values[name]
        values[name] = files[0] if len(files) == 1 else [Path(file) for file in files]
    for name in values.keys() & {"depths", "edge_noise"}:  # Each word may hold several: 1,2 3
        values[name] = list(chain.from_iterable(values[name]))
    if "model" in values:
        values["model"] = _imported(values["model"])
    if "variants" in values:
        values["variants"] = [_imported(name) for name in values["variants"]]


def _imported(name: str) -> str:
    """The layer that ``module:Name`` stands for. Any other name stays as it is."""
    return OwnLayer.imported(name) if ":" in name and "=" not in name else name
