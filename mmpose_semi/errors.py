"""The one exception that reaches users without a traceback."""


class UserError(ValueError):
    """A mistake in the user's files or options: one line that names the file and the cure."""


def one_line(error: object) -> str:
    """Another library's message, fit to quote inside a one-line error."""
    return " ".join(str(error).split())
