"""The decorators that compile every numba function of the package."""

import hashlib
import os
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
from numba import config, njit, types
from numba.core import caching, cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic, overload

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Not "nnan" or "ninf": top-k starts from -inf, and a diverged model must stay visibly diverged.
_FASTMATH = {"contract", "reassoc", "nsz", "arcp"}
FORCED_LANES = os.environ.get("SKEMB_SIMD_LANES")  # lets one CPU test the kernels of both widths


def fork_safe(lock: Any) -> Any:
    """A fork then waits for it, since the thread that holds it would not exist in the child."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock


fork_safe(global_compiler_lock)  # held while a kernel is compiled or loaded


def _sources_digest() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    compiled = b"".join(text for text in sources if b"_native.jit" in text or b"numba" in text)
    settings = repr((config.BOUNDSCHECK, FORCED_LANES)).encode()
    return hashlib.sha256(compiled + settings).hexdigest()[:10]


# numba only watches a kernel's own file, so its cache would miss a change in an imported helper.
_DIGEST = _sources_digest()


class _GivenFolder(caching.UserProvidedCacheLocator):
    """`NUMBA_CACHE_DIR`, even if it is read-only, provided that the kernel is there already.

    numba passes over a folder that it cannot write to, such as one in a container's image.
    """

    def __init__(self, function: Any, source: str) -> None:
        super().__init__(function, source)
        self._name = function.__qualname__

    def ensure_cache_path(self) -> None:
        try:
            super().ensure_cache_path()
        except OSError:
            if not any(f".{self._name}-" in name for name in os.listdir(self.get_cache_path())):
                raise


class _Folders(caching.CompileResultCacheImpl):
    _locator_classes = (
        _GivenFolder,
        caching.InTreeCacheLocator,
        caching.UserWideCacheLocator,
        caching.ZipCacheLocator,
    )


class _DiskCache(caching.FunctionCache):
    """A file that cannot be read or written costs a compilation, and never fails the call."""

    _impl_class = _Folders

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _Kernel(CPUDispatcher):
    def enable_caching(self) -> None:
        with suppress(RuntimeError):  # no folder will do: compile in each process
            self._cache = _DiskCache(self.py_func)


def kernel(function: Any, variant: object = "") -> Callable[..., Any]:
    """Compile a function that Python calls: lazily, without the GIL, and cached on disk."""
    named = FunctionType(function.__code__, function.__globals__, argdefs=function.__defaults__)
    named.__qualname__ = f"{function.__name__}{variant}_{_DIGEST}"  # names the cache file
    options = {"nopython": True, "boundscheck": None, "fastmath": _FASTMATH, **_OPTIONS}
    compiled = _Kernel(named, targetoptions=options)
    compiled.enable_caching()
    return compiled


def kernel_family(function: Any) -> Callable[[Hashable], Callable[..., Any]]:
    """A kernel that is compiled once for each of a few variants of its arguments' types.

    Each variant has a cache file of its own. Processes that add different signatures to one
    file at the same moment, as a grid search would, can overwrite each other's code.
    """
    return cache(lambda variant: kernel(function, variant))


def inlined(function: Any) -> Callable[..., Any]:
    """Compile a helper that only kernels call."""
    return njit(forceinline=True, no_cpython_wrapper=True, fastmath=_FASTMATH, **_OPTIONS)(function)


def by_type(helpers: Mapping[type, Any]) -> Callable[..., Any]:
    """For kernels: the `inlined` helper that goes with the named tuple in the first argument."""

    def call(*arguments: Any) -> Any:
        raise TypeError("Only a kernel can call this.")

    options = {"forceinline": True, "fastmath": _FASTMATH, "error_model": "numpy"}

    @overload(call, jit_options=options, strict=False)
    def choose(*kinds: Any) -> Any:
        return helpers[kinds[0].instance_class].py_func

    return call


@intrinsic
def borrowed(_: Any, arguments: Any) -> Any:
    """A function's own arguments without their reference counts; its caller keeps them alive.

    numba would count each array in a tuple whenever the tuple is handed to a helper. In an inner
    loop those atomic operations cost more than the arithmetic.
    """

    def disown(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, value)
            array.meminfo = array.meminfo.type(None)
            return array._getvalue()
        if isinstance(kind, types.BaseTuple):
            items = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
            return context.make_tuple(
                builder, kind, [disown(context, builder, *item) for item in items]
            )
        return value

    return arguments(arguments), lambda context, builder, _, values: disown(
        context, builder, arguments, values[0]
    )


def restore_interrupt(error: BaseException) -> None:
    """Ctrl-C during a kernel that returns arrays surfaces as a SystemError. Raise it as itself."""
    cause: BaseException | None = error
    while isinstance(cause, SystemError):
        cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None


def read_only(array: np.ndarray) -> np.ndarray:
    """The array, or a view of it, that cannot be written to."""
    if not array.flags.writeable:
        return array
    view = array.view()
    view.setflags(False)  # type: ignore[call-arg]  # a keyword takes twice as long
    return view
