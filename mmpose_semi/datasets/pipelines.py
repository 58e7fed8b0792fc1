"""Reads mmpose pipelines. Where every augmentation has a batched twin, training runs those in their place."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from mmpose.datasets.transforms import PhotometricDistortion, RandomBBoxTransform, YOLOXHSVRandomAug

Spec = dict[str, Any]
"""A part of a config, which a registry can build."""

BATCHED = ("RandomWarp", "RandomColor", "Cutout", "CutMix", "JointCutout", "SSCO", "Neighbour")
_IMPLIED = ("LoadImage", "PackPoseInputs")


@dataclass
class TrainingPipeline:
    """What a training pipeline asks for.

    Attributes:
        augment: Configs of batched transforms.
        batched: Those of them that the pipeline names itself.
        others: The steps that have no batched twin, before the crop and after it.
    """

    padding: float = 1.25
    augment: list[Spec] = field(default_factory=list)
    weigh_keypoints: bool = False
    batched: list[Spec] = field(default_factory=list)
    others: tuple[list[Spec], list[Spec]] = field(default_factory=lambda: ([], []))

    @classmethod
    def read(cls, steps: Iterable[Spec]) -> "TrainingPipeline":
        pipeline, steps = cls(), list(steps)
        is_cropped = "TopdownAffine" not in map(type_name, steps)
        for step in steps:
            name, options = type_name(step), {key: value for key, value in step.items() if key[0] != "_"}
            del options["type"]
            if name == "GetBBoxCenterScale":
                pipeline.padding = options.get("padding", pipeline.padding)
            elif name == "GenerateTarget":
                pipeline.weigh_keypoints = options.get("use_dataset_keypoint_weights", False)
            elif name == "TopdownAffine":
                is_cropped = True
            elif name in BATCHED:
                pipeline.augment.append(dict(type=name, **options))
                pipeline.batched.append(pipeline.augment[-1])
            elif twin := _batched_twin(name, options):
                pipeline.augment.append(twin)
            elif name not in _IMPLIED:
                pipeline.others[is_cropped].append(step)
        return pipeline


def type_name(config: Spec) -> str:
    kind = config["type"]
    return (kind if isinstance(kind, str) else kind.__name__).rpartition(".")[2]


def _batched_twin(name: str, options: Spec) -> Spec | None:
    if name == "RandomFlip" and options.get("direction", "horizontal") == "horizontal":
        return dict(type="RandomWarp", mirror=options.get("prob", 0.5))
    if name == "RandomBBoxTransform":
        box = RandomBBoxTransform(**options)
        return dict(
            type="RandomWarp",
            rotate=_truncated(-box.rotate_factor, box.rotate_factor, box.rotate_prob),
            scale=_truncated(box.scale_factor[0] - 1, box.scale_factor[1] - 1, box.scale_prob),
            shift=_truncated(-box.shift_factor, box.shift_factor, box.shift_prob),
        )
    if name == "PhotometricDistortion":
        colour = PhotometricDistortion(**options)
        return dict(
            type="RandomColor",
            brightness=dict(limit=colour.brightness_delta / 255, prob=0.5),
            contrast=_between(colour.contrast_lower - 1, colour.contrast_upper - 1, 0.5),
            saturation=_between(colour.saturation_lower - 1, colour.saturation_upper - 1, 0.5),
            hue=dict(limit=2 * colour.hue_delta, prob=0.5),  # OpenCV counts hue in steps of 2 degrees
        )
    if name == "YOLOXHSVRandomAug":
        hsv = YOLOXHSVRandomAug(**options)
        limits = dict(brightness=hsv.value_delta / 255, saturation=hsv.saturation_delta / 128, hue=2 * hsv.hue_delta)
        return dict(type="RandomColor", **{key: dict(limit=limit, prob=0.5) for key, limit in limits.items()})
    return None


def _between(low: float, high: float, prob: float) -> Spec:
    return dict(limit=(high - low) / 2, offset=(high + low) / 2, prob=prob)


def _truncated(low: float, high: float, prob: float) -> Spec:
    return dict(_between(low, high, prob), std=(high - low) / 2, truncated=True)


def evaluation_pipeline(steps: Iterable[Spec], decoder: Spec) -> list[Spec]:
    """A whole stock pipeline for a head's decoder, so that a data set's config need not know the model."""
    steps, input_size = list(steps), tuple(decoder["input_size"])
    if not any(type_name(step) == "PackPoseInputs" for step in steps):
        crop = dict(type="TopdownAffine", use_udp=type_name(decoder) == "UDPHeatmap")
        framing = steps or [dict(type="GetBBoxCenterScale")]
        steps = [dict(type="LoadImage"), *framing, crop, dict(type="PackPoseInputs")]
    return [dict(step, input_size=input_size) if type_name(step) == "TopdownAffine" else dict(step) for step in steps]
