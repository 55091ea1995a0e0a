"""Importing what a command needs, without what those libraries import and it never calls."""

import builtins
import gc
import sys
import warnings
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

# Modules that are imported at their first use, and the members that can wait with them. Asking for
# any other member imports its module at once, so a new version of a library costs only time.
_LATER: dict[str, tuple[str, ...]] = {
    "fontTools.subset": (),
    "numpy.f2py": (),
    "scipy.interpolate": ("BSpline",),
    "scipy.ndimage": ("binary_dilation", "uniform_filter"),
    "scipy.optimize": ("linear_sum_assignment", "linprog", "minimize"),
    "scipy.optimize._linesearch": ("line_search_wolfe2", "scalar_search_wolfe1"),
    "scipy.integrate": ("trapezoid",),
    "scipy.spatial.transform": (),
    "scipy.stats": ("chi2", "gmean", "rankdata", "spearmanr"),
    "sklearn.utils.estimator_checks": ("check_estimator", "parametrize_with_checks"),
    "sklearn.utils._test_common.instance_generator": ("_construct_instances",),
    **{f"imblearn.{name}": () for name in ("combine", "ensemble", "metrics", "model_selection")},
    **{f"imblearn.{name}": () for name in ("over_sampling", "under_sampling", "tensorflow")},
}
# numba, scikit-learn and Matplotlib import these if they find them, and do without.
_OPTIONAL = ("coverage", "rich.progress", "mpl_toolkits.mplot3d")


def import_lightly(*modules: str) -> None:
    """Import modules for the rest of the process, and spare the garbage collector their objects."""
    usual = builtins.__import__

    def lightly(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        if name in _OPTIONAL:
            raise ModuleNotFoundError(name)
        whole = globals["__package__"] if (name, level) == ("", 1) else "." * level + name
        if fromlist is None and _is_later(whole):
            return _Later(whole.partition(".")[0])
        now = [each for each in fromlist or () if not _is_later(f"{whole}.{each}")]
        if len(now) == len(fromlist or ()):
            return usual(name, globals, locals, fromlist, level)
        if now:
            usual(name, globals, locals, now, level)
        return _Later(whole)

    warnings.filterwarnings("ignore", "Unable to import Axes3D")
    gc.disable()
    builtins.__import__ = lightly
    try:
        for name in modules:
            import_module(name)
        gc.freeze()
    finally:
        builtins.__import__ = usual
        gc.enable()


def _is_later(name: str) -> bool:
    module, _, member = (name, "", "") if name in _LATER else name.rpartition(".")
    return module in _LATER and member in ("", *_LATER[module]) and module not in sys.modules


class _Later:
    """Stands for a module or a function, and passes each use on to it."""

    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, member: str) -> Any:
        whole = f"{self.__name}.{member}"
        return _Later(whole) if _is_later(whole) else getattr(resolve_name(self.__name), member)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return resolve_name(self.__name)(*arguments, **options)
