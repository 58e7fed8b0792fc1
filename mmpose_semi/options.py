"""A command's options are one dataclass, from which both its flags and its Python signature come."""

import argparse
import ast
import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from types import UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

Arguments = ParamSpec("Arguments")
Options = TypeVar("Options")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Flag:
    """Annotates a field. How its text is parsed follows from the field's type.

    Attributes:
        value: What ``--help`` calls the value.
        name: Of the flag, where the field cannot have it.
        excludes: Flags that share this word cannot be given together.
        defines_run: Whether a run is resumed only with the same value.
    """

    help: str
    value: str | tuple[str, ...] | None = None
    name: str = ""
    positional: bool = False
    excludes: str = ""
    defines_run: bool = True

    def spelled(self, field: str) -> str:
        return self.name or f"--{field.replace('_', '-')}"


def flags_of(options: type) -> Iterator[tuple[dataclasses.Field[Any], Any, Flag]]:
    """Each field, with its type and its flag."""
    hints = get_type_hints(options, include_extras=True)
    for field in dataclasses.fields(options):
        kind, flag = get_args(hints[field.name])
        yield field, kind, flag


def add_flags(parser: argparse.ArgumentParser, options: type) -> None:
    groups: dict[str, Any] = {"": parser}
    for field, kind, flag in flags_of(options):
        if flag.excludes not in groups:
            groups[flag.excludes] = parser.add_mutually_exclusive_group()
        has_default = isinstance(field.default, str | int | float) and kind is not bool
        settings = _parsing(kind)
        settings["help"] = flag.help + (f" (default: {field.default})" if has_default else "")
        if flag.value:
            settings["metavar"] = flag.value
        if flag.positional:
            settings.setdefault("nargs", None if field.default is dataclasses.MISSING else "?")
            parser.add_argument(field.name, **settings)
        else:
            settings.update(dest=field.name, required=field.default is dataclasses.MISSING)
            groups[flag.excludes].add_argument(flag.spelled(field.name), **settings)


def _parsing(kind: Any) -> dict[str, Any]:
    for choice in get_args(kind) if get_origin(kind) in (Union, UnionType) else [kind]:
        container, parts = get_origin(choice), get_args(choice)
        if choice is bool:
            return dict(action="store_true")
        if choice in (int, float):
            return dict(type=choice)
        if container is Literal:
            return dict(choices=parts)
        if container is tuple:
            return dict(_parsing(parts[0]), nargs=len(parts))
        if container is Sequence:
            return dict(nargs="+", action="extend")
        if container is Mapping:
            return dict(nargs="+", action="extend", type=_setting)
    return {}


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' is not KEY=VALUE")
    with suppress(ValueError, SyntaxError):
        return key, ast.literal_eval(value)
    return key, value


def takes(
    options: Callable[Arguments, Options],
) -> Callable[[Callable[[Options], Result]], Callable[Arguments, Result]]:
    """Turns a function of one options object into a function of its fields."""

    def decorate(function: Callable[[Options], Result]) -> Callable[Arguments, Result]:
        @wraps(function)
        def command(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
            return function(options(*arguments, **named))

        hints, result = get_type_hints(options), inspect.signature(function).return_annotation
        fields = [one.replace(annotation=hints[name]) for name, one in inspect.signature(options).parameters.items()]
        vars(command)["__signature__"] = inspect.Signature(fields, return_annotation=result)
        command.__annotations__ = {field.name: field.annotation for field in fields} | {"return": result}
        return command

    return decorate
