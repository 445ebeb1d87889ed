"""The `causaltoolkit` command. The library is imported only once the arguments have been understood."""

import io
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import causaltoolkit as toolkit
from causaltoolkit.cli.arguments import as_flag, parse_command, parse_options
from causaltoolkit.errors import OptionError, PluginError, ToolkitError
from causaltoolkit.hookspec import MethodInfo
from causaltoolkit.options import DEFAULT_METHOD
from causaltoolkit.output import check_target
from causaltoolkit.report.formats import SUFFIXES, TABLE_SUFFIXES, check_suffix
from causaltoolkit.text import plain

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Carry out a command and return the exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no error
    try:
        try:
            _carry_out(parse_command(words), words[1:])
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        _say("Stopped.")
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python flushes again as it exits
        return PIPE_CLOSED
    except Exception as error:
        if "--traceback" in words:
            raise
        _say(f"Error: {_explained(error)}")
        return BAD_INPUT if isinstance(error, ToolkitError) else 1
    return 0


def _carry_out(command: str, words: Sequence[str]) -> None:
    options = parse_options(command, words, lambda given: _own_options(command, given))
    options.pop("traceback", None)
    if command == "methods":
        _list_methods()
    elif command == "train":
        _train(**options)
    else:
        _analyse(command, **options)


def _own_options(command: str, given: Mapping[str, Any]) -> Mapping[str, Any]:
    from causaltoolkit import registry

    if command == "compare":
        chosen = map(registry.get, given["methods"]) if "methods" in given else registry.survey()[0]
        return {name: default for method in chosen for name, default in method.info.options.items()}
    if command == "methods":
        return {}
    info = registry.get(given.get("method", DEFAULT_METHOD)).info
    return info.training_options if command == "train" else info.options


def _analyse(
    command: str,
    /,
    files: Sequence[str] = (),
    example: str | None = None,
    method: str = DEFAULT_METHOD,
    out: Sequence[str] = (),
    scheduler: str | None = None,
    **options: Any,
) -> None:
    from causaltoolkit.parallel import cluster

    if bool(files) == (example is not None):
        raise OptionError(
            f"Give either a file or an example, as in: causaltoolkit {command} --example radiation"
        )
    for path in out:  # before the work, not after it
        check_suffix(path, SUFFIXES if command == "run" else TABLE_SUFFIXES)
        check_target(path, inputs=[*files, *filter(None, [options.get("model")])])

    data = list(files) if example is None else toolkit.example(example)
    answer: Any
    with cluster(scheduler):
        if command == "compare":
            answer = toolkit.compare(data, **options)
        else:
            answer = getattr(toolkit, command)(method, data, **options)
    try:
        print(answer, flush=True)
    finally:  # a reader that has left the pipe does not cost the files
        for path in out:
            answer.save(path)
            _say(f"Saved {path}")


def _train(method: str, out: str | None = None, scheduler: str | None = None, **options: Any) -> None:
    from causaltoolkit import registry
    from causaltoolkit.parallel import cluster

    name = registry.get(method).info.name
    if out is None:
        out = f"{name}.npz"
        if os.path.lexists(out):
            raise OptionError(f"{out} exists. Name it with --out to replace it, or name another file.")
    with cluster(scheduler):
        toolkit.train(name, out=out, **options)
    print(plain(f"Saved {out}. Use it with: causaltoolkit run FILE --method {name} --model {out}"))


def _list_methods() -> None:
    from causaltoolkit import registry

    working, faults = registry.survey()
    width = max((len(method.info.name) for method in working), default=0)
    for method in working:
        print(plain(f"{method.info.name:{width}}  {method.info.summary}"))
        for line in _details(method.info):
            print(plain(f"{'':{width}}    {line}"))
    for fault in faults:
        _say(f"Warning: {fault}")


def _details(info: MethodInfo) -> list[str]:
    def flags(options: Mapping[str, Any]) -> list[str]:
        return [f"{as_flag(name)} {'VALUE' if value is None else value}" for name, value in options.items()]

    sizes = {"variables": info.max_variables, "rows": info.max_rows}
    lines = {
        "options": flags(info.options),
        "training options": flags(info.training_options),
        "at most": [f"{most:,} {what}" for what, most in sizes.items() if most],
    }
    return [f"{title}: {', '.join(items)}" for title, items in lines.items() if items]


def _explained(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use fewer --columns, or --resample the rows."
    if not isinstance(error, ToolkitError):
        return f"{type(error).__name__}: {error}. This was not foreseen; --traceback shows where it arose."
    hint = " (--traceback shows where)" if isinstance(error, PluginError) and error.__cause__ else ""
    return f"{error}{hint}"


def _say(message: str) -> None:
    print(*map(plain, message.split("\n")), sep="\n", file=sys.stderr)
