"""How a model does on some labels."""

import tempfile

from ..data import Labels
from ..evaluation import Evaluation
from ..formats.labels import read_labels
from ..inference import Locator, Model
from ..inference.locators import WholeFrames
from ..options import takes
from ..runs.given import usable_labels
from ..runs.history import Seen
from ..runs.scoring import matched_pictures
from .load import load_for_command
from .options import EvaluateOptions


@takes(EvaluateOptions)
def evaluate(options: EvaluateOptions) -> Evaluation:
    """Error in pixels, PCK and OKS AP: overall, and by keypoint, video and image."""
    model = load_for_command(options.work_dir, options)
    with tempfile.TemporaryDirectory() as frames_dir:
        labels = usable_labels(read_labels(options.labels, options.images, frames_dir), model.description.bits)
        labels = labels.in_order_of(model.skeleton, options.labels, options.work_dir)
        asked_for_locator = options.detector or options.whole_frames
        locator = None if labels.has_boxes and not asked_for_locator else model.locator
        if options.detector:
            model.check_takes_boxes()
        evaluation = Evaluation(model.skeleton, matched_pictures(model, labels, "Evaluating", locator))
        _note_training_images(evaluation, model, labels)
    evaluation.notes += _notes_on_framing(model, labels, locator)
    if labels.scoring.scale != (1, 1):
        evaluation.notes.append(
            "As the file asks, x and y are scaled by {:.3g} and {:.3g}.".format(*labels.scoring.scale)
        )
    return evaluation


def _note_training_images(evaluation: Evaluation, model: Model, labels: Labels) -> None:
    seen, images = Seen(model), labels.images
    if not seen.is_known:
        evaluation.notes.append("This model does not record its training images, which may be among these.")
        return
    roles = seen.among(images, exactly=["unlabeled"], by_look=["labeled"])
    evaluation.trained_on = sum(image.digest in roles["labeled"] for image in images)
    evaluation.in_pool = sum(
        image.digest in roles["unlabeled"] and image.digest not in roles["labeled"] for image in images
    )
    if evaluation.trained_on:
        evaluation.notes.append(
            f"The model was trained on {evaluation.trained_on} of these {len(images)} images, "
            "so the figures are better than they will be on new ones."
        )
    if evaluation.in_pool:
        evaluation.notes.append(
            f"{evaluation.in_pool} of these {len(images)} images were trained on without their labels."
        )


def _notes_on_framing(model: Model, labels: Labels, locator: Locator | None) -> list[str]:
    if model.description.framing == "frames" or isinstance(locator, WholeFrames):
        several = any(len(image.instances) > 1 for image in labels.images)
        return ["The model takes whole frames and finds one subject in each; the others are missed."] * several
    if model.description.locator and locator in (None, model.locator):
        return ["The subjects are those that the model's own locator finds."]
    if locator:
        return ["The boxes are the detector's."]
    if labels.has_boxes:
        return ["The boxes are the labels' own, so the figures leave out a detector's mistakes."]
    return ["The boxes were drawn around the labelled keypoints, which tells the model more than a detector would."]
