"""Where compiled kernels are kept. Importing this does not load numba."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path

import platformdirs

ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (miner[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def cache_folder(module: str) -> Path:
    """A folder named by the source of the module and of every module of ours that it imports, however indirectly.

    numba checks only a kernel's own file, so it would keep an old callee or constant from another one.
    """
    reached, waiting = {module}, [module]
    while waiting:
        found = _imports(waiting.pop()) - reached
        reached |= found
        waiting += found
    digest = hashlib.sha256(b"".join(map(_source, sorted(reached)))).hexdigest()[:16]
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("thudsweb")) / f"{module}-{digest}"


@cache
def _imports(module: str) -> set[str]:
    """An imported name may be a module too. One that is not has no source, and adds nothing."""
    found = set()
    for package, names in _IMPORT.findall(_source(module)):
        found |= {package, *(package + b"." + name for name in re.findall(rb"\w+", names))}
    return {name.decode() for name in found if _source(name.decode())}


@cache
def _source(module: str) -> bytes:
    path = ROOT.joinpath(*module.split("."))
    return b"".join(file.read_bytes() for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file())
