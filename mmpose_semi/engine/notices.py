"""Warnings of a run. They go to mmengine's log, and ``mmpose-semi train`` shows them in its own words."""

import logging

from mmengine.logging import MMLogger


def warn(fact: str, in_config: str = "", in_command: str = "", level: int = logging.WARNING) -> None:
    """``in_config`` and ``in_command`` say what a user of either can change."""
    logged, shown = (": ".join(filter(None, (fact, cure))) for cure in (in_config, in_command))
    MMLogger.get_current_instance().log(level, logged, extra=dict(for_command=shown))
