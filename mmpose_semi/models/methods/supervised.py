from mmpose.registry import MODELS

from ...structures import Batch
from ..method import Method, Terms


@MODELS.register_module()
class Supervised(Method):
    """The control: the labels alone, with the same EMA teacher as the other methods."""

    teachers = {"teacher": "student"}
    headline = "teacher"
    replayable = True
    uses_unlabeled = False

    def losses(self, batch: Batch) -> Terms:
        yield from self.labeled_losses(batch.labeled)
