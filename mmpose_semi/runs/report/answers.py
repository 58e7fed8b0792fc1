"""What a user asks first, answered in plain words."""

import shlex
from dataclasses import dataclass

from ...evaluation import Evaluation
from ...evaluation.comparison import FEWEST_TO_COMPARE
from ..assessment import Assessment
from ..work_folder import WorkFolder

_WORST_NAMED = 3
_OUTLIERS = 2
"""A mean error this many times the median is made by a few large misses."""
_NOT_KNOWN = "No labels were held out, so this is not known."


@dataclass(frozen=True)
class Advice:
    text: str
    command: str = ""


def answers(folder: WorkFolder, assessment: Assessment) -> dict[str, str]:
    validation = assessment.validation
    if validation and assessment.error is None:
        return {
            "How good is the model?": "It finds none of the held-out subjects. Train for longer, or label more frames."
        }
    return {
        "How good is the model?": _how_good(validation) + _with_accurate(assessment) if validation else _NOT_KNOWN,
        "Which keypoints are worst?": _worst_keypoints(validation) if validation else _NOT_KNOWN,
        "Did the unlabelled data help?": _whether_it_helped(folder, assessment),
    }


def _how_good(validation: Evaluation) -> str:
    scores, images = validation.overall, len(validation.pictures)
    text = f"On {images} held-out {'image' if images == 1 else 'images'}, a keypoint is {scores.error:.2f} px off "
    text += f"on average, and half are within {scores.median:.2f} px."
    if scores.pck is not None:
        scoring = validation.pictures[0].scoring
        pair = " and ".join(validation.skeleton.names[index] for index in scoring.reference or ())
        unit = f"the distance between {pair}" if pair else "the subject's size"
        text += f" {scores.pck:.0%} are within {scoring.threshold:.0%} of {unit}."
    if scores.missed or scores.extra:
        text += (
            f" It misses {scores.missed} of {scores.instances} subjects, and finds {scores.extra} that have no label."
        )
    if scores.error and scores.median and scores.error > _OUTLIERS * scores.median:
        text += " A few large misses make most of the average."
    return text + (" So few images give only a rough figure." if images < FEWEST_TO_COMPARE else "")


def _with_accurate(assessment: Assessment) -> str:
    if assessment.best == "export" or assessment.accurate_error is None:
        return ""
    slower = assessment.models["export"].speed / assessment.models[assessment.best].speed
    return f" With --accurate the average is {assessment.accurate_error:.2f} px, in {slower:.1f} times the time."


def _worst_keypoints(validation: Evaluation) -> str:
    errors = {name: scores.error for name, scores in validation.keypoints.items() if scores.error is not None}
    *worse, best = (f"{name} ({errors[name]:.2f} px)" for name in sorted(errors, key=lambda name: -errors[name]))
    return f"{', '.join(worse[:_WORST_NAMED])}. The best is {best}." if worse else f"There is only {best}."


def _whether_it_helped(folder: WorkFolder, assessment: Assessment) -> str:
    if assessment.comparison:
        return str(assessment.comparison)
    if not _used_pool(folder):
        return "This run used none."
    return "That takes a second run on the labels alone, which was not made." if assessment.validation else _NOT_KNOWN


def _used_pool(folder: WorkFolder) -> bool:
    return not folder.record().summary["Method"].startswith("supervised")


def next_steps(folder: WorkFolder, assessment: Assessment) -> list[Advice]:
    run, comparison, steps = shlex.quote(str(folder.path)), assessment.comparison, []
    has_pool = folder.file_of("unlabeled").exists()
    if count := len(assessment.suspects):
        steps.append(
            Advice(f"Look at the labels that may be wrong ({count}, shown below), and correct those that are.")
        )
    if comparison and comparison.is_clearly_worse:
        control = shlex.quote(str(folder.control.path))
        steps.append(
            Advice("Use the model from the labels alone.", f"mmpose-semi predict {control} VIDEO --out poses.csv")
        )
    if not assessment.validation:
        steps.append(
            Advice("Measure the error on labels that were not trained on.", f"mmpose-semi evaluate {run} --labels FILE")
        )
    elif _used_pool(folder) and not comparison:
        steps.append(Advice("To learn whether the unlabelled data helped, repeat the command with --resume --compare."))
    if has_pool:
        advice = "If the error is too high for your use, label more frames. This picks some, and fills them in."
        steps.append(Advice(advice, f"mmpose-semi suggest {run} --count 10 --out to_label"))
    going_on = f"mmpose-semi train --from {run} --labels LABELS --unlabeled VIDEOS --work-dir NEW"
    reason = "With more or corrected labels" if has_pool else "With unlabelled videos or more labels"
    return [*steps, Advice(f"{reason}, go on from this model in a third of the steps.", going_on)]
