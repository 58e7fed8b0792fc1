"""The one exception that reaches users without a traceback."""

from collections.abc import Iterator


class UserError(ValueError):
    """A mistake in the user's files or options: one line that names the file and the cure."""


class Fault(ValueError):
    """What is wrong with one value of a file, in the user's terms. Whoever catches it names the file."""


def one_line(error: object) -> str:
    """Another library's message, fit to quote inside a one-line error."""
    return " ".join(str(error).split())


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and then each one that led to it."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
