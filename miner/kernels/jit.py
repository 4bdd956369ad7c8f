"""The decorators that compile kernels."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, UserProvidedCacheLocator
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime.nrt import rtsys

from miner.kernels.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config
_compile: Any = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


class CacheLocator(UserProvidedCacheLocator):
    """Finds machine code by its source alone, so that it outlives a reinstall or a move."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._folder = str(cache_folder(function.__module__))

    def get_cache_path(self) -> str:
        return self._folder

    def get_source_stamp(self) -> str:
        return Path(self._folder).name

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Self:
        return cls(function, file)


class KernelCache(FunctionCache):
    """Loads machine code without first importing all that numba can compile, which takes longer than the loading."""

    def load_overload(self: Any, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class StepLibrary(JITCodeLibrary):
    """Leaves a step as LLVM IR, for the kernel that calls it to optimize and turn into machine code.

    numba would do both for the step and again for each caller above it, which is slow where steps nest deeply.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        whole: Any = self._final_module
        # numba needs the module's variables to exist, and LLVM emits no code for a function with this linkage.
        self._final_module = whole.clone()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()
        self._final_module = whole


class StepCompiler(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = StepLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first call, without the GIL, and keep the machine code on disk."""
    usual = _config.CACHE_LOCATOR_CLASSES
    _config.CACHE_LOCATOR_CLASSES = f"{__name__}.{CacheLocator.__name__}"
    try:
        dispatcher = _compile(**options)(function)
        dispatcher._cache = KernelCache(function)
        return dispatcher
    finally:
        _config.CACHE_LOCATOR_CLASSES = usual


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
    return _compile(_nrt=False, no_cpython_wrapper=True, pipeline_class=StepCompiler)(function)


def inlined(function: Function) -> Function:
    """A step that is compiled into its callers. A call copies every array of every tuple, seven words each."""
    return _compile(_nrt=False, no_cpython_wrapper=True, pipeline_class=StepCompiler, forceinline=True)(function)
