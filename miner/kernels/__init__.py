"""Compiled steps that several parts share, and the one way to compile a kernel."""

import hashlib
import os
from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED = Path(__file__).parent
_config: Any = numba.config
_compile: Any = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first call, without the GIL, and keep the machine code on disk.

    A kernel may call the kernels and steps of its own folder and of this one.
    """
    usual = _config.CACHE_DIR
    _config.CACHE_DIR = _cache_folder(Path(function.__code__.co_filename).parent)
    try:
        return _compile(cache=True, **options)(function)
    finally:
        _config.CACHE_DIR = usual


def pinned(function: Function, **options: Any) -> Function:
    """A kernel that only Python calls, and always with the types of its first call, for nothing checks them again.

    Working out the types of nested tuples would take a quarter of a small window's time.
    """
    dispatcher: Any = kernel(function, **options)
    compiled = None

    @wraps(dispatcher, updated=())
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        compiled = compiled or dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return cast(Function, call)


def pinned_step(function: Function) -> Function:
    """A pinned kernel that, like a step, does not allocate, which spares it a reference count for each array."""
    return pinned(function, _nrt=False)


def step(function: Function) -> Function:
    """A function that only kernels call, and that neither allocates nor returns an array.

    It is compiled without reference counts, which otherwise cost an atomic pair for each array passed to it.
    """
    return _compile(_nrt=False, no_cpython_wrapper=True)(function)


def inlined(function: Function) -> Function:
    """A step that is compiled into its callers. A call copies every array of every tuple, seven words each."""
    return _compile(_nrt=False, no_cpython_wrapper=True, forceinline=True)(function)


@cache
def _cache_folder(package: Path) -> str:
    # numba checks only a kernel's own file, so a cached caller would keep an old callee from another one.
    sources = sorted({*package.glob("*.py"), *_SHARED.glob("*.py")})
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]
    return str(Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("thudsweb")) / digest)
