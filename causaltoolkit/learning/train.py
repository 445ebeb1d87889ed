"""`toolkit.train`: fits a learned method to its own simulations, or to the user's labelled series."""

import os
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from causaltoolkit import registry
from causaltoolkit.errors import OptionError, PluginError, unknown_name
from causaltoolkit.learning.fingerprint import preparation_fingerprint
from causaltoolkit.learning.labelled import prepare_examples, read_list
from causaltoolkit.learning.model_file import Model
from causaltoolkit.options import Options, split_options
from causaltoolkit.output import AnyPath, check_target

# Shared options that belong to `run`. Training would ignore them without a word.
FOR_DECISIONS = {"alpha", "correction", "causes", "effects", "forbidden", "required", "bootstrap", "model"}
FOR_EVIDENCE = {"lag", "max_lag", "min_lag", "conditional"}


def train(method: str, examples: Any = None, out: AnyPath | None = None, **options: Any) -> Model:
    """Train a learned method. Pass the model, or the file `out`, to `run` as ``model=``.

    Parameters
    ----------
    method
        ``"sigc"``, ``"sigc_tri"``, ``"rcc"``, ``"auto"``, or any plugin with a `train` hook.
    examples
        None for the method's own simulations. Otherwise a list of ``(data, truth)``: anything that `run`
        reads, with ``"->"``, ``"<-"``, ``"<->"``, ``"none"``, a list of ``(cause, effect)`` names or a
        ``[cause, effect]`` matrix. Or the path of a CSV file with the columns ``file,cause,effect``.
    out
        Where to save the model, by custom as ``.npz``.
    options
        ``seed``, ``n_jobs``, ``progress``, ``stationarize``, the options for reading data, and the
        method's training options.

    Examples
    --------
    >>> model = train("sigc", pairs=300)  # doctest: +SKIP
    >>> causaltoolkit.run("sigc", data, model=model)  # doctest: +SKIP
    """
    plugin = registry.get(method)
    name, own = plugin.info.name, plugin.info.training_options
    if not plugin.learns:
        raise OptionError(f"{name} learns nothing, so it needs no training. Run it as it is.")
    for option in options.keys() & (FOR_DECISIONS | FOR_EVIDENCE):
        if options[option] != getattr(Options, option):
            valid = ("seed", "n_jobs", "progress", "stationarize", *own)
            raise OptionError(unknown_name("training option", option, valid))
    reading, settings = split_options(options, own, plugin.info.ranges)

    inputs: list[AnyPath] = []
    if isinstance(examples, str | os.PathLike):
        inputs.append(examples)
        examples = read_list(examples)
    if examples is not None:
        examples = prepare_examples(examples, reading, settings.stationarize)
        inputs += [source for series, _ in examples for source in series.sources]
    if out is not None:
        check_target(out, inputs)  # before the long work, not after it

    with plugin.blamed():
        model = plugin.hook.train(examples=examples, options=settings)
    if not isinstance(model, Model):
        raise PluginError(f"The train hook of {name!r} returned {type(model).__name__}, not a Model.")
    origin = {"causaltoolkit": version("causaltoolkit"), "preparation": preparation_fingerprint()}
    model = replace(model, recipe={**model.recipe, **origin})
    if out is not None:
        model.save(out)
    return model
