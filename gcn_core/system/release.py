"""What tells this code from any other: a version number may stay the same through a fix."""

import hashlib
from functools import cache
from pathlib import Path

_FRONTS = ("cli", "dashboard", "plots", "_app")


@cache
def code_digest() -> str:
    """Of all source that can affect a result, whatever its line ends."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        if not name.startswith(_FRONTS):
            digest.update(f"{name}\n{(package / name).read_text('utf-8')}".encode())
    return digest.hexdigest()[:12]
