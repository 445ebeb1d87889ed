"""The words of the command line. Each flag is an option of the library, with ``-`` for ``_``."""

import os
import re
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, NoReturn

from causaltoolkit import __version__
from causaltoolkit.data.examples import CATALOGUE
from causaltoolkit.errors import OptionError, unknown_name
from causaltoolkit.options import DEFAULT_METHOD, DataOptions, Options
from causaltoolkit.ranges import Number, Whole, switch
from causaltoolkit.report.formats import SUFFIXES, TABLE_SUFFIXES
from causaltoolkit.text import number_or_text

PURPOSE = "Find out which time series drives which."
COMMANDS = {
    "run": "Find which series drives which.",
    "compare": "Run several methods on the same data, and show where they agree.",
    "rolling": "Follow the links through time, window by window.",
    "methods": "List the methods, with their own options and their limits.",
    "train": "Train a learned method, on its simulations or on your labelled series.",
}
USAGES = {"rolling": "FILE... --window N [options]", "methods": "", "train": "METHOD [options]"}
EXAMPLES = """examples:
  causaltoolkit run --example radiation
  causaltoolkit run data.csv --out report.html
  causaltoolkit run data.csv --method gc_var --columns rain,river --max-lag 4

`causaltoolkit COMMAND --help` lists a command's options."""
OWN_OPTIONS = (
    "A method's own options are flags too, as in --kernel VALUE. `causaltoolkit methods` lists them."
)
LISTS = (
    "methods",
    "columns",
    "causes",
    "effects",
    "forbidden",
    "required",
    "controls",
    "transform",
    "blocks",
    "missing",
)
RUNNING = ("seed", "n_jobs", "progress")
NOT_TAKEN = {"rolling": "bootstrap", "compare": "model"}
TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Parser(ArgumentParser):
    """Leaves out the options not given, so that the library's defaults are the only ones."""

    def __init__(self, prog: str, description: str, epilog: str | None = None, **settings: Any) -> None:
        settings |= {"argument_default": SUPPRESS, "allow_abbrev": False}
        super().__init__(prog, description=description, epilog=epilog, **settings)
        # Before Python 3.14, argparse takes -1e30 and -77,-88 for flags.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise OptionError(f"{message[:1].upper()}{message[1:]}. See `{self.prog} --help`.")

    @property
    def flags(self) -> list[str]:
        return [flag for action in self._actions for flag in action.option_strings]


def parse_command(words: Sequence[str]) -> str:
    """The command that `words` start with. ``--help`` and ``--version`` print and exit here."""
    listing = "\n".join(f"  {name:9}{summary}" for name, summary in COMMANDS.items())
    epilog = f"commands:\n{listing}\n\n{EXAMPLES}"
    parser = Parser("causaltoolkit", PURPOSE, epilog, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("command", metavar="COMMAND", help=SUPPRESS)
    parser.usage = "%(prog)s COMMAND [options]"
    parser.add_argument("--version", action="version", version=f"causaltoolkit {__version__}")
    command = parser.parse_args(words[:1] or ["--help"]).command
    if command not in COMMANDS:
        if Path(command).suffix:
            raise OptionError(f"A command comes before the file, as in: causaltoolkit run {command}")
        raise OptionError(unknown_name("command", command, COMMANDS))
    return command


def parse_options(
    command: str, words: Sequence[str], own_options: Callable[[Mapping[str, Any]], Mapping[str, Any]]
) -> dict[str, Any]:
    """What was given, by the library's names. `own_options` gives the chosen methods' defaults."""
    parser = _parser(command)
    known = parser.flags
    flags = dict.fromkeys(word.partition("=")[0] for word in words if word.startswith("--") and word != "--")
    # Which flags a method adds is known only once it is loaded, so each unknown one is taken on trust first.
    unknown = [flag for flag in flags if flag not in known]
    for flag in unknown:
        parser.add_argument(flag, nargs="?", dest=flag, help=SUPPRESS)
    given = vars(parser.parse_intermixed_args(words))
    _split_lists(given)

    own = own_options(given) if unknown else {}
    for flag in unknown:
        name = flag[2:].replace("-", "_")
        if name not in own:
            long_flags = [one for one in known if one.startswith("--")]
            raise OptionError(unknown_name("option", flag, [*map(as_flag, own), *long_flags]))
        if flag in given:
            given[name] = _like(own[name], given.pop(flag), flag)
    return given


def as_flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _split_lists(given: dict[str, Any]) -> None:
    """Lists may be written with spaces or with commas, and the files may follow them."""
    lacks_files = not given.get("files") and not given.keys() & {"example", "examples"}
    for name in (name for name in LISTS if name in given):
        words = given[name]
        while lacks_files and len(words) > 1 and _is_input(words[-1]):
            given["files"] = [words.pop(), *given.get("files", [])]
        if name in ("methods", "columns"):  # the others are split once the variables' names are known
            given[name] = [part for word in words for part in word.split(",") if part]


def _is_input(word: str) -> bool:
    return word == "-" or (bool(Path(word).suffix) and os.path.isfile(word))  # noqa: PTH113 (never raises)


def _like(default: object, text: str | None, flag: str) -> object:
    """`text` as a value of the same kind as `default`."""
    if text is None:
        if not isinstance(default, bool):
            raise OptionError(f"{flag} needs a value.")
        return True
    try:
        if isinstance(default, bool):
            return TRUTH[text.lower()]
        return type(default)(text) if isinstance(default, int | float | str) else number_or_text(text)
    except (KeyError, ValueError):
        kind = {bool: "true or false", int: "a whole number"}.get(type(default), "a number")
        raise OptionError(f"{flag} must be {kind}, not {text!r}.") from None


def _parser(command: str) -> Parser:
    epilog = None if command == "methods" else OWN_OPTIONS
    parser = Parser(f"causaltoolkit {command}", COMMANDS[command], epilog)
    parser.usage = f"%(prog)s {USAGES.get(command, 'FILE... [options]')}"
    if command == "methods":
        return parser
    shared = [option for option in fields(Options) if option.metadata]
    if command == "train":
        _add_training(parser)
        _add_flags(parser, [option for option in shared if option.name == "stationarize"])
    else:
        _add_job(parser, command)
        left_out = (*RUNNING, NOT_TAKEN.get(command))
        _add_flags(parser.add_argument_group("analysis"), [one for one in shared if one.name not in left_out])
    add_reading(parser)
    running = parser.add_argument_group("running")
    _add_flags(running, [option for option in shared if option.name in RUNNING])
    running.add_argument("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
    running.add_argument("--traceback", action="store_true", help="Show where an error was raised.")
    return parser


def _add_training(parser: Parser) -> None:
    add = parser.add_argument
    add("method", metavar="METHOD", help="a learned method, such as sigc")
    add(
        "--examples", metavar="FILE", help="a CSV list with the columns file,cause,effect (default: simulate)"
    )
    add("-o", "--out", metavar="FILE", help="where to save the model (default: METHOD.npz)")


def _add_job(parser: Parser, command: str) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        metavar="FILE",
        help="a table, or - for standard input; several are joined on time",
    )
    add("--example", metavar="NAME", help=f"a shipped recording in place of a file: {', '.join(CATALOGUE)}")
    if command == "compare":
        add("-m", "--methods", "--method", nargs="+", action="extend", metavar="NAME", help="default: all")
    else:
        add("-m", "--method", metavar="NAME", help=f"default: {DEFAULT_METHOD}")
    if command == "rolling":
        add("--window", type=int, required=True, metavar="N", help="time steps in each window")
        add("--step", type=int, metavar="N", help="steps between windows (default: a quarter of one)")
    kinds = " ".join(SUFFIXES if command == "run" else TABLE_SUFFIXES)
    add("-o", "--out", action="append", metavar="FILE", help=f"also save as {kinds}; may be repeated")


def add_reading(parser: Parser) -> None:
    _add_flags(parser.add_argument_group("reading the data"), fields(DataOptions))


def _add_flags(group: Any, options: Iterable[Field]) -> None:
    """A flag for each of the library's `options`, as its declaration describes it."""
    for option in options:
        allowed, meaning = option.metadata["allowed"], option.metadata["meaning"]
        settings: dict[str, Any] = {"metavar": "NAME"}
        if allowed is switch:
            settings = {"action": BooleanOptionalAction}
        elif isinstance(allowed, Whole | Number):
            settings = {"metavar": "N", "type": int if isinstance(allowed, Whole) else float}
        if "nargs" in option.metadata["flag"]:
            settings["action"] = "extend"
        if option.default not in (None, ()):
            meaning += f" The default is {'on' if option.default is True else option.default}."
        settings |= option.metadata["flag"]
        group.add_argument(as_flag(option.name), help=meaning.replace("%", "%%"), **settings)
