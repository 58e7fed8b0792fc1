"""Messages and progress go to standard error; mmengine's own chatter goes only to its log file."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_SHOWN = 10
_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    _console.print(message)


@contextmanager
def muted(is_muted: bool) -> Iterator[None]:
    before, _console.quiet = _console.quiet, is_muted
    try:
        yield
    finally:
        _console.quiet = before


def say_some(problems: Sequence[object], rest: str = "") -> None:
    for problem in problems[:_SHOWN]:
        say(str(problem))
    if len(problems) > _SHOWN:
        say(f"... and {len(problems) - _SHOWN} more problems{rest}.")


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of (done, total). Outside a terminal it prints a line at every tenth."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=_console, disable=not _console.is_terminal, redirect_stdout=False) as bar:
        task, tenths = bar.add_task(title, total=None), 0

        def update(done: int, total: int) -> None:
            nonlocal tenths
            bar.update(task, completed=done, total=max(total, done))
            if not _console.is_terminal and total and 10 * done // total > tenths:
                tenths, left = 10 * done // total, bar.tasks[0].time_remaining
                if left and left > 2:
                    say(f"{title}: {done}/{total}, {int(left) // 60}:{int(left) % 60:02} left")

        yield update


class _Sink(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def quietly() -> Iterator[None]:
    with redirect_stdout(_Sink()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
