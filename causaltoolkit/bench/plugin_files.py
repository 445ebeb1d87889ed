"""Registers the methods of a file or a module that is not installed."""

import os
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from causaltoolkit import registry
from causaltoolkit.errors import PluginError, ToolkitError


def register_from(source: str | os.PathLike[str]) -> None:
    """Register the module itself if it has the hooks, and every class or object in it that has them."""
    known = registry.methods()
    try:
        module = _imported(os.fspath(source))
    except ToolkitError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"Cannot load the plugin {source}: {type(error).__name__}: {error}") from error
    members = [module, *(member for member in vars(module).values() if _is_from(module, member))]
    plugins = [one for one in members if hasattr(one, "describe") and hasattr(one, "find_evidence")]
    with_an_object = {type(plugin) for plugin in plugins}  # such a class may need arguments
    for plugin in plugins:
        if not (isinstance(plugin, type) and plugin in with_an_object):
            registry.register(plugin)
    if not plugins and registry.methods() == known:
        raise PluginError(f"{source} holds no method: nothing in it has describe and find_evidence hooks.")


def _is_from(module: ModuleType, member: object) -> bool:
    return str(getattr(member, "__module__", "")).startswith(module.__name__)


def _imported(source: str) -> ModuleType:
    path = Path(source).expanduser().resolve()
    is_file = path.suffix == ".py"
    folder = path.parent if is_file or path.is_dir() else Path.cwd()
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that no file there hides an installed library
    if not is_file:
        return import_module(path.name if path.is_dir() else source)
    spec = spec_from_file_location(f"causaltoolkit_plugin_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    finally:
        del sys.modules[spec.name]  # workers cannot import it, and so must be sent its code
    return module
