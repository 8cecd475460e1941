"""What the package imports, what it declares and what the tests pin agree."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[1]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
REQUIRED = [Requirement(line) for line in PROJECT["dependencies"]]
# A part of numba, and what only a caller who already has PyG asks for.
UNDECLARED = {"llvmlite", "torch_geometric"}


def test_every_import_is_declared():
    extras = [lines for name, lines in PROJECT["optional-dependencies"].items() if name != "test"]
    declared = {r.name for r in REQUIRED} | {Requirement(x).name for each in extras for x in each}
    source = "\n".join(path.read_text("utf-8") for path in CHECKOUT.glob("gcn_core/**/*.py"))
    imported = set(re.findall(r"^ *(?:from (?=\S+ import )|import )(\w+)", source, re.M))
    homes = packages_distributions()
    foreign = (imported & homes.keys()) - sys.stdlib_module_names - {"gcn_core", *UNDECLARED}
    assert "torch" in foreign
    assert {name for name in foreign if canonicalize_name(homes[name][0]) not in declared} == set()


def test_every_dependency_has_a_lower_bound_and_a_pin_within_its_range():
    pins = dict(re.findall(r"^(\S+)==([^\s;]+)", (CHECKOUT / "requirements.txt").read_text(), re.M))
    for requirement in REQUIRED:
        assert ">=" in str(requirement.specifier)
        assert pins[requirement.name] in requirement.specifier
