"""Finds methods by name. A plugin is imported only when it is asked for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

from causaltoolkit.errors import OptionError, PluginError, unknown_name
from causaltoolkit.hookspec import CausalMethod, MethodInfo

GROUP = "causaltoolkit.methods"


@dataclass(frozen=True)
class Method:
    """A loaded plugin: its description and its hooks."""

    info: MethodInfo
    hook: pluggy.HookRelay


_loaded: dict[str, Method] = {}


def _key(name: str) -> str:
    return str(name).lower().replace("-", "").replace("_", "")


@cache
def _announced() -> dict[str, EntryPoint]:
    return {_key(point.name): point for point in entry_points(group=GROUP)}


def _connect(plugin: Any) -> Method:
    # One manager for each plugin: hooks are called on one method at a time, and a broken one stays alone.
    manager = pluggy.PluginManager("causaltoolkit")
    manager.add_hookspecs(CausalMethod)
    manager.register(plugin() if isinstance(plugin, type) else plugin)
    manager.check_pending()
    return Method(manager.hook.describe(), manager.hook)


def register(plugin: Any) -> Any:
    """Add a method for this process, without an entry point. Works as a class decorator."""
    method = _connect(plugin)
    _loaded[_key(method.info.name)] = method
    return plugin


def get(name: str) -> Method:
    """The method of this name. Case, ``-`` and ``_`` do not matter."""
    key = _key(name)
    if key not in _loaded:
        if key not in _announced():
            raise OptionError(unknown_name("method", name, methods()))
        try:
            _loaded[key] = _connect(_announced()[key].load())
        except Exception as error:
            raise PluginError(f"Method {name!r} failed to load: {error}") from error
    return _loaded[key]


def methods() -> list[str]:
    """The names of all methods, built-in and third-party."""
    return sorted({point.name for point in _announced().values()} | {m.info.name for m in _loaded.values()})
