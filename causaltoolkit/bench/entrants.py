"""The methods under comparison: each with its options, under the label that the tables show."""

import inspect
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import causaltoolkit as toolkit
from causaltoolkit import registry
from causaltoolkit.errors import OptionError, PluginError
from causaltoolkit.options import DataOptions, Options, split_options
from causaltoolkit.text import number_or_text

Presets = Mapping[str, Mapping[str, Any]]

BASELINE = "always no causation"
SPELLING = re.compile(r"(?:(?P<label>[\w-]+)=)?(?P<method>[^:=]+)(?P<options>(?::\w+=.+)?)")


@dataclass(frozen=True)
class Entrant:
    """One row of the tables, or one retrained model's share of a row.

    Attributes
    ----------
    method
        None for the baseline, and for a method that failed to load.
    training
        The options with which to train a model first; None to use the shipped one.
    replica
        Which of several retrained models this is, counted from 1; otherwise 0.
    fault
        Why the method cannot run at all, if so.
    """

    label: str
    method: registry.Method | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    training: Mapping[str, Any] | None = None
    replica: int = 0
    fault: str = ""

    def described(self) -> dict[str, Any]:
        """What the saved results say of it."""
        given = {**(self.training or {}), **self.options}
        name, summary = (self.method.info.name, self.method.info.summary) if self.method else (None, "")
        return {"method": name, "summary": summary, "options": {key: repr(given[key]) for key in given}}

    def fingerprint(self) -> str:
        """Changes with the options, the model file and the code, so that stale answers are not resumed."""
        if self.method is None:
            return self.fault
        files = _package_files(toolkit) + _package_files(self.method.plugin)
        hooks = self.method.hook.find_evidence.get_hookimpls()  # a lone file belongs to no package
        files += [Path(inspect.getfile(hook.function)) for hook in hooks]
        files.append(Path(str(self.options.get("model"))).expanduser())
        stamps = [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.is_file()]
        described = (self.method.info.name, self.options, self.training, stamps)
        return sha256(repr(described).encode()).hexdigest()[:16]


def parse(text: str, presets: Presets) -> Entrant:
    """The entrant written as ``[LABEL=]METHOD[:OPTION=VALUE]...``. `presets` holds options by method."""
    if not (match := SPELLING.fullmatch(text)):
        raise OptionError(f"Cannot read the method {text!r}. Write it like gc_var or gc_var:max_lag=3.")
    try:
        method = registry.get(match["method"])
    except PluginError as error:
        return Entrant(match["label"] or text, fault=str(error))
    info = method.info
    settings = (setting.split("=", 1) for setting in re.split(r":(?=\w+=)", match["options"])[1:])
    given = {**presets.get(info.name, {}), **{name: _value(value) for name, value in settings}}
    reading, _ = split_options(given, {**info.options, **info.training_options}, info.ranges)
    if reading != DataOptions():
        raise OptionError(f"{text!r} has an option for reading data, but all methods get the same data.")
    if given.get("blocks"):
        raise OptionError(f"{text!r} has blocks, but all methods are scored on the same variables.")
    training = {name: value for name, value in given.items() if name in info.training_options}
    options = {name: value for name, value in given.items() if name not in training}
    return Entrant(match["label"] or info.name + match["options"], method, options, training or None)


def enter(methods: Sequence[Any], presets: Presets, retrain: int = 0) -> list[Entrant]:
    """The entrants for texts that `parse` reads and for plugins, and `retrain` replicas of each learner."""
    texts: list[str] = []
    for method in methods:
        if not isinstance(method, str):
            registry.register(method)
            method = (method() if isinstance(method, type) else method).describe().name
        texts += [method] if ":" in method else filter(None, method.split(","))
    entrants = [parse(text, presets) for text in texts]
    labels = [entrant.label for entrant in entrants]
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise OptionError(f"The method {repeated[0]!r} is named twice.")
    for learner in [entrant for entrant in entrants if entrant.method and entrant.method.learns]:
        retrained = replace(learner, label=f"{learner.label} (retrained)", training=learner.training or {})
        entrants += [replace(retrained, replica=number) for number in range(1, retrain + 1)]
    return entrants


def with_model(entrant: Entrant, path: Path, options: Options) -> Entrant:
    """The entrant with the model that it asks for, trained into `path` unless that is there already."""
    if entrant.training is None or entrant.method is None:
        return entrant
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        seed = options.seed + entrant.replica
        shared = {"seed": seed, "n_jobs": options.n_jobs, "progress": options.progress}
        try:
            toolkit.train(entrant.method.info.name, out=path, **shared, **entrant.training)
        except Exception as error:
            return replace(entrant, fault=f"Training failed: {error}")
    return replace(entrant, options={**entrant.options, "model": path})


def _value(text: str) -> Any:
    return {"true": True, "false": False}.get(text, number_or_text(text))


def _package_files(member: Any) -> list[Path]:
    """The code and models of the top-level package, or lone module, that defines `member`."""
    module = inspect.getmodule(member if inspect.ismodule(member) else type(member))
    top = sys.modules.get(module.__name__.partition(".")[0]) if module else None
    files = [path for folder in getattr(top, "__path__", ()) for path in Path(folder).rglob("*")]
    files = files or [Path(getattr(top, "__file__", None) or "")]
    return sorted(path for path in files if path.suffix in (".py", ".npz"))
