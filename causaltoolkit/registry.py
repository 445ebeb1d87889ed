"""Finds methods by name. A plugin is imported only when it is asked for, so a broken one harms no other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

import pluggy

from causaltoolkit.errors import OptionError, PluginError, ToolkitError, unknown_name
from causaltoolkit.hookspec import CausalMethod, MethodInfo
from causaltoolkit.options import DEFAULT_METHOD, SHARED_OPTIONS

GROUP = "causaltoolkit.methods"

Plugin = TypeVar("Plugin")


@dataclass(frozen=True)
class Method:
    """A loaded plugin: its description, its hooks, and the module or object that they come from."""

    info: MethodInfo
    hook: pluggy.HookRelay
    plugin: Any

    @property
    def learns(self) -> bool:
        """Whether it can be trained, and so takes ``model=``."""
        return bool(self.hook.train.get_hookimpls())

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Around a call of a hook: an error that nobody meant for users is raised as this method's."""
        try:
            yield
        except ToolkitError:
            raise
        except Exception as error:
            raise PluginError(f"Method {self.info.name!r} failed: {_described(error)}") from error

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers connect the plugin anew, which also serves one that was registered by hand.
        return _connect, (self.plugin, f"Method {self.info.name!r}")


_loaded: dict[str, Method] = {}


def methods() -> list[str]:
    """The names of all methods, built-in and third-party. No plugin is imported.

    Returns
    -------
    list of str
        In alphabetical order.

    Examples
    --------
    >>> {"auto", "gc_var"} <= set(methods())
    True
    """
    names = {key: points[0].name for key, points in _announced().items()}
    return sorted((names | {key: method.info.name for key, method in _loaded.items()}).values())


def get(name: str) -> Method:
    """The method of this name. Case, ``-`` and ``_`` do not matter."""
    if not isinstance(name, str):
        raise OptionError(
            f"A method is named by a string, not a {type(name).__name__}. "
            f"It comes before the data, as in run({DEFAULT_METHOD!r}, data)."
        )
    key = _key(name)
    if key not in _loaded:
        if key not in _announced():
            raise OptionError(unknown_name("method", name, methods()))
        _loaded[key] = _load(_announced()[key][0])
    return _loaded[key]


def register(plugin: Plugin) -> Plugin:
    """Add a method for this process, without an entry point. Works as a class decorator.

    Parameters
    ----------
    plugin : class, object or module
        It has the hooks of `CausalMethod`. Its name must be free, unless it is a new definition of the same
        class, as when a notebook's cell runs again.

    Returns
    -------
    The `plugin` itself.

    Raises
    ------
    PluginError
        If a hook is missing or malformed, or the name is taken.

    Examples
    --------
    >>> @toolkit.register
    ... class Sceptic:
    ...     @toolkit.hookimpl
    ...     def describe(self):
    ...         return toolkit.MethodInfo("sceptic", "Finds nothing.")
    ...
    ...     @toolkit.hookimpl
    ...     def find_evidence(self, pairs):
    ...         return toolkit.Evidence(p_values=np.ones(pairs.shape))
    >>> toolkit.run("sceptic", weather).edges.empty
    True
    """
    method = _connect(plugin, f"The plugin {getattr(plugin, '__name__', type(plugin).__name__)}")
    key = _key(method.info.name)
    if key in _announced():
        owner = _origin(_announced()[key][0])
    elif key in _loaded and _home(_loaded[key].plugin) != _home(method.plugin):
        owner = _home(_loaded[key].plugin)
    else:
        _loaded[key] = method
        return plugin
    raise PluginError(f"The method name {method.info.name!r} is taken by {owner}. Choose another.")


def survey() -> tuple[list[Method], list[str]]:
    """Load every plugin. Return those that work, and a sentence on each that is broken or repeats a name."""
    working, faults = [], []
    for name in methods():
        try:
            working.append(get(name))
        except PluginError as error:
            faults.append(str(error))
    for first, *repeats in _announced().values():
        faults += [_repeated(point, first) for point in repeats]
    return working, faults


def namesakes(name: str) -> list[str]:
    """A sentence on each installed plugin that is passed over because it repeats this `name`."""
    points = _announced().get(_key(name), [])
    return [_repeated(point, points[0]) for point in points[1:]]


def packages(names: Iterable[str]) -> dict[str, str]:
    """The name and version of each package, other than this one, that holds one of these methods."""
    points = [_announced()[key][0] for key in map(_key, names) if key in _announced()]
    foreign = [point.dist for point in points if not point.value.startswith("causaltoolkit_methods.")]
    return {package.name: package.version for package in foreign if package}


def _key(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")


@cache
def _announced() -> dict[str, list[EntryPoint]]:
    """Entry points by key. The first of each list owns the name: a built-in, or the first by its origin."""
    found = defaultdict(list)
    for point in entry_points(group=GROUP):
        found[_key(point.name)].append(point)
    for points in found.values():
        if len(points) > 1:
            points.sort(key=lambda point: (_package(point) != "causaltoolkit", _origin(point)))
    return dict(found)


def _load(point: EntryPoint) -> Method:
    title = f"Method {point.name!r} of {_origin(point)}"
    try:
        method = _connect(point.load(), f"Method {point.name!r} ({point.value})")
    except PluginError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"{title} failed to load: {_described(error)}") from error
    if _key(method.info.name) != _key(point.name):
        raise PluginError(f"{title} describes itself as {method.info.name!r}. The two names must agree.")
    return method


def _connect(plugin: Any, title: str) -> Method:
    # One manager for each plugin: hooks are called on one method at a time, and a broken one stays alone.
    manager = pluggy.PluginManager("causaltoolkit")
    manager.add_hookspecs(CausalMethod)
    try:
        plugin = plugin() if isinstance(plugin, type) else plugin
        manager.register(plugin)
        manager.check_pending()
        info = manager.hook.describe()
    except Exception as error:
        raise PluginError(f"{title} failed to load: {_described(error)}") from error
    if fault := _fault(info, manager.hook):
        raise PluginError(f"{title} is malformed: {fault}.")
    return Method(info, manager.hook, plugin)


def _fault(info: object, hook: pluggy.HookRelay) -> str | None:
    for required in ("describe", "find_evidence"):
        if not getattr(hook, required).get_hookimpls():
            return f"it has no function {required} marked @hookimpl"
    if not isinstance(info, MethodInfo):
        return f"describe returned {type(info).__name__}, not a MethodInfo"
    if not (isinstance(info.name, str) and _key(info.name).isalnum()):
        return f"its name must be made of letters, digits, '_' and '-', not {info.name!r}"
    if not (isinstance(info.options, Mapping) and isinstance(info.training_options, Mapping)):
        return "its options must be a dict of names and defaults"
    if not isinstance(info.ranges, Mapping) or not all(map(callable, info.ranges.values())):
        return "its ranges must be a dict of names and ranges, such as Whole(1, 5)"
    for name in [*info.options, *info.training_options]:
        if name in (*SHARED_OPTIONS, "extra"):
            return f"its own option {name!r} repeats a shared one"
    limits = info.min_rows, info.max_rows or 0, info.max_variables or 0
    if not all(isinstance(limit, int) for limit in limits):
        return "its size limits must be whole numbers"
    return None


def _repeated(point: EntryPoint, owner: EntryPoint) -> str:
    return f"Method {point.name!r} of {_origin(point)} is passed over: {_origin(owner)} has that name."


def _package(point: EntryPoint) -> str:
    return point.dist.name if point.dist else ""


def _origin(point: EntryPoint) -> str:
    return f"the package {_package(point)} ({point.value})"


def _home(plugin: Any) -> str:
    return getattr(plugin, "__name__", None) or f"{type(plugin).__module__}.{type(plugin).__qualname__}"


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
