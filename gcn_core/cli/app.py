"""``gcn-lab app``"""

import os
import runpy
import sys
from argparse import ArgumentParser, Namespace

from gcn_core.settings import serving
from gcn_core.system.places import APP_FOLDER


def run(arguments: Namespace) -> None:
    flags = list(arguments.streamlit_flags)
    if "port" in arguments:
        flags.append(f"--server.port={arguments.port}")
    if "no_browser" in arguments:
        flags.append("--server.headless=true")
    for name, value in serving.streamlit_variables("shared" in arguments).items():
        os.environ.setdefault(name, value)
    if "shared" in arguments:
        serving.check_secrets(serving.usual_secrets())
    elif not serving.is_loopback(_address(flags)):
        print(f"gcn-lab: warning: {serving.EXPOSED}", file=sys.stderr)
    layers = getattr(arguments, "layers", ())
    serving.announce("shared" in arguments, getattr(arguments, "scheduler", None), layers)
    serving.layers()  # One that cannot be imported stops the start.
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")


def _address(flags: list[str]) -> str:
    """Where Streamlit will listen. By now the operator's files have become variables too."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    default = os.environ.get("STREAMLIT_SERVER_ADDRESS", "localhost")
    parser.add_argument("--server.address", dest="address", default=default)
    return parser.parse_known_args(flags)[0].address
