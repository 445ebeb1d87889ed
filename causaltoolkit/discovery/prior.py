"""Prior knowledge: from the variables that the options name to pairs and columns."""

from collections.abc import Collection, Sequence

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.errors import DataError, OptionError, unknown_name
from causaltoolkit.options import Options


def wanted_pairs(names: Sequence[str], options: Options) -> np.ndarray:
    """``[cause, effect]``: True where the user wants an answer."""
    pairs = ~np.eye(len(names), dtype=bool)
    for axis, role, variables in ((pairs, "cause", options.causes), (pairs.T, "effect", options.effects)):
        if variables is not None:
            axis[np.setdiff1d(range(len(names)), _positions(names, variables, role))] = False
    forbidden, required = _pairs(names, options.forbidden, "forbidden"), required_pairs(names, options)
    for cause, effect in np.argwhere(forbidden & required):
        raise OptionError(f"{names[cause]!r} -> {names[effect]!r} is both required and forbidden.")
    pairs = (pairs & ~forbidden) | required
    if len(names) > 1 and not pairs.any():
        raise OptionError("causes, effects and forbidden together leave no pair to test.")
    return pairs


def required_pairs(names: Sequence[str], options: Options) -> np.ndarray:
    """``[cause, effect]``: the links that the user knows. A variable's own past always counts anyway."""
    return _pairs(names, options.required, "required") & ~np.eye(len(names), dtype=bool)


def one_way(wanted: np.ndarray, required: np.ndarray) -> np.ndarray:
    """``[cause, effect]``: True where only this direction is possible within a step."""
    return (wanted & ~wanted.T) | (required & ~required.T)


def with_required(links: LinkTable, analysed: Collection[str], options: Options) -> LinkTable:
    """The decided `links` with the required ones, and without any arrow against these within the step."""
    required, found = required_pairs(links.names, options), links["adjacency"]
    for column in np.unique(np.nonzero(required)):
        if links.names[column] not in analysed:
            raise DataError(
                f"{links.names[column]!r} is a control or was set aside, so no link of it can be required."
            )
    is_reversed = links["within_step"] & (required & ~required.T).T
    links = links.with_matrices(adjacency=found & ~is_reversed, required=required)
    return links.with_links(required & ~found)


def _pairs(names: Sequence[str], given: Sequence[tuple[str, str]], role: str) -> np.ndarray:
    pairs = np.zeros((len(names), len(names)), dtype=bool)
    for cause, effect in given:
        pairs[position(names, cause, f"{role} cause"), position(names, effect, f"{role} effect")] = True
    return pairs


def named_variables(names: Sequence[str], options: Options) -> set[str]:
    """The variables that the user has singled out as causes or effects."""
    named = _positions(names, [*(options.causes or ()), *(options.effects or ())], "variable")
    return {names[position] for position in [*named, *np.unique(np.nonzero(required_pairs(names, options)))]}


def control_columns(series: TimeSeries, options: Options) -> list[str]:
    """The columns that ``controls=`` names. A block or a category stands for all of its columns."""
    names = [*series.names, *(block for block in series.blocks if block not in series.names)]
    named = [names[position] for position in _positions(names, options.controls or (), "control")]
    controls = [column for name in named for column in series.blocks.get(name, (name,))]
    if both := set(named) & {str(name) for name in (*(options.causes or ()), *(options.effects or ()))}:
        raise OptionError(f"{min(both)!r} is a control, so it cannot be a cause or an effect too.")
    return list(dict.fromkeys(controls))


def transformed_columns(series: TimeSeries, options: Options) -> dict[str, str]:
    """``transform=`` by the columns' names."""
    chosen: dict[str, str] = {}
    for name, how in (options.transform or {}).items():
        columns = series.blocks.get(name) or [
            series.names[position(series.names, name, "column to transform")]
        ]
        chosen |= dict.fromkeys(columns, how)
    return chosen


def _positions(names: Sequence[str], variables: Sequence[str | int], role: str) -> list[int]:
    """A string that is no variable's name may hold several, with commas between them."""
    single: list[str | int] = []
    for variable in variables:
        if isinstance(variable, str) and variable not in names:
            single += [name.strip() for name in variable.split(",")]
        else:
            single.append(variable)
    return [position(names, variable, role) for variable in single]


def position(names: Sequence[str], variable: str | int, role: str = "variable") -> int:
    """The place of a variable that is given by its name or its place."""
    if str(variable) in names:
        return names.index(str(variable))
    if isinstance(variable, int | np.integer) and 0 <= variable < len(names):
        return int(variable)
    raise OptionError(unknown_name(role, variable, names))
