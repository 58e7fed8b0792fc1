"""The object that users hold: source, locate, estimate."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..compat.devices import resolve_device
from ..data import Box, Frame, Instance
from ..datasets.skeleton_checks import skeleton_of
from ..errors import UserError
from ..formats.files import PathLike, expecting
from ..formats.sources import Sources
from ..models.config_files import read_config
from ..models.weights import read_checkpoint
from .batching import in_batches
from .crops import Cropper
from .description import Description, ExportedModel, framing_of
from .detector import Detector
from .estimator import Estimator
from .finding import Finder
from .following import Following
from .locators import Locator, WholeFrames, located
from .own_locator import OwnLocator
from .runtime import TorchRuntime

Source = PathLike | Sequence[PathLike] | np.ndarray | Sources
_TAKES = dict(frames="whole frames", boxes="boxes", located="subjects that it finds", crops="boxes or whole images")


class Model:
    """A trained model. ``mmpose_semi.load`` makes one.

    Args:
        recorded: Stands in for the description of an export that has none.
        locator: Takes the place of the model's own.

    Attributes:
        skeleton: Its keypoints' names, links and mirror pairs.
        description: How it frames its subjects, and what it was trained on.
    """

    def __init__(
        self,
        files: ExportedModel,
        recorded: Description | None = None,
        locator: Locator | None = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        self.files, self.device, self._given_locator = files, resolve_device(device), locator
        self.config, saved = read_config(files.config), read_checkpoint(files.checkpoint)
        with expecting("as an exported model", files.folder):
            dataset, stored = self.config.test_dataloader.dataset, saved["meta"].get("description")
            self.skeleton = skeleton_of(saved["meta"]["dataset_meta"])
            self.cropper, weights = Cropper.of_pipeline(dataset.pipeline), saved["state_dict"]
            if stored:
                self.description = Description.restored(stored, files.folder)
            else:
                self.description = recorded or Description(framing_of(dataset))
        runtime = TorchRuntime(self.config.model, weights, self.skeleton.flip_indices, files.checkpoint)
        learnt = self.description.locator
        decodes_in_batches = learnt is not None and precision != "float32"
        self.estimate = Estimator(
            runtime, self.cropper, self.skeleton, self.device, precision, decodes_in_batches, self.description.close_ups
        )
        self._finder = learnt and Finder(OwnLocator(learnt, self.device, precision), self.estimate)

    @property
    def input_size(self) -> tuple[int, int]:
        return self.cropper.input_size

    @property
    def subjects(self) -> int:
        """The most that a labelled frame showed, if the model finds them itself."""
        return self.description.locator.most if self.description.locator else 1

    def __repr__(self) -> str:
        width, height = self.input_size
        takes = _TAKES[self.description.framing]
        found = " from its detector" if self.description.detector else ""
        return f"<Model {self.files.folder}: {', '.join(self.skeleton.names)}; {takes}{found}, at {width}x{height}>"

    @cached_property
    def locator(self) -> Locator | None:
        """What boxes a frame that comes without boxes."""
        if self._given_locator:
            return self._given_locator
        if self._finder:
            return self._finder.locator
        if self.description.detector:
            return Detector(self.description.detector, self.device)
        return None if self.description.framing == "boxes" else WholeFrames(self.description.regions)

    def predict(
        self,
        source: Source,
        *,
        boxes: Iterable[Sequence[float]] | None = None,
        images: PathLike | None = None,
        uncertainty: bool = False,
        subjects: int | None = None,
        raw: bool = False,
    ) -> list[Frame]:
        """A frame for each picture, whose ``instances`` have ``xy (K, 2)`` and ``scores (K,)``.

        Args:
            source: Images, folders, videos or COCO files with boxes; or uint8 pixels, in OpenCV's BGR order:
                ``(H, W)``, ``(H, W, 3)`` or ``(N, H, W, 3)``.
            boxes: x, y, width and height of each subject, for every picture of an array or an image file.
            images: The folder of the images of a COCO file.
            uncertainty: Add each keypoint's spread in pixels over three more views.
            subjects: How many a frame holds at most.
            raw: Do not smooth a video's keypoints.
        """
        settings: dict[str, Any] = dict(uncertainty=uncertainty, subjects=subjects, raw=raw, pixels=False)
        return list(self.stream(source, boxes=boxes, images=images, **settings))

    def stream(
        self,
        source: Source,
        *,
        boxes: Iterable[Sequence[float]] | None = None,
        images: PathLike | None = None,
        uncertainty: bool = False,
        subjects: int | None = None,
        raw: bool = False,
        pixels: bool = True,
    ) -> Iterator[Frame]:
        """As :meth:`predict`, but a frame at a time, with its ``pixels``: for long videos."""
        unboxed: Path | None
        if isinstance(source, np.ndarray):
            frames, unboxed, crowded = _frames_of_array(source), Path("the array"), None
        else:
            paths = [source] if isinstance(source, str | os.PathLike) else source
            sources = paths if isinstance(paths, Sources) else Sources.find(paths, images)
            frames, unboxed, crowded = (
                sources.expecting(self.description.bits).frames(),
                sources.unboxed,
                sources.crowded,
            )
        if boxes is None:
            locator = self.locator_for(unboxed, crowded)
        else:
            given = _boxed_subjects(boxes)
            frames, locator = (
                located(frames, lambda _: given),
                self.locator_for(None, Path("boxes") if len(given) > 1 else None),
            )
        return self.follow(frames, locator, uncertainty, subjects, raw, pixels)

    def follow(
        self,
        frames: Iterable[Frame],
        locator: Locator | None,
        uncertainty: bool = False,
        subjects: int | None = None,
        raw: bool = False,
        pixels: bool = True,
    ) -> Iterator[Frame]:
        """As :meth:`stream`, for frames that are decoded already."""
        if subjects is not None and subjects < 1:
            raise UserError("--subjects must be at least 1.")
        if (subjects or 1) > 1 and isinstance(locator, WholeFrames):
            raise UserError(f"{self.files.folder}: finds one subject in a whole frame. Train with --locator own.")
        following = Following(
            self.description.tuning,
            expected=subjects or self.subjects,
            tracks=locator is not None and not isinstance(locator, WholeFrames),
            checks=isinstance(locator, OwnLocator),
            smooths=self.description.tuning.smooths and not raw,
        )
        found = self.find(frames, locator, uncertainty, subjects)
        return following(found if pixels else map(Frame.without_pixels, found))

    def find(
        self, frames: Iterable[Frame], locator: Locator | None, uncertainty: bool = False, most: int | None = None
    ) -> Iterator[Frame]:
        """Untracked poses, scored by their peaks: in each frame the ``most`` surest."""
        if not self._finder:
            return map(partial(_surest, most), self.estimate(located(frames, locator), uncertainty))
        finds = locator is self._finder.locator
        if finds and not most and self.subjects == 1:  # labels of one subject say nothing of others that it may see
            most = 1
        find = partial(self._finder, locates=finds, most=most, uncertainty=uncertainty)
        found = in_batches(find, frames if finds else located(frames, locator), self.device, not uncertainty)
        return map(partial(_surest, most), self._finder.keeping_headings(found, finds, uncertainty))

    def check_takes_boxes(self) -> None:
        if self.description.framing == "frames":
            raise UserError(
                f"{self.files.folder}: was trained on whole frames with one subject, "
                "so it cannot take several boxes or a detector."
            )

    def locator_for(self, unboxed: Path | None, crowded: Path | None = None) -> Locator | None:
        """For sources among which this one has no boxes, and that one several."""
        if self.description.framing == "frames":
            if crowded or not isinstance(self.locator, WholeFrames):
                self.check_takes_boxes()
            return self.locator
        if unboxed and not self.locator:
            raise UserError(
                f"{unboxed}: has no boxes, and the model was trained on boxed subjects. Pass --detector CONFIG "
                "CHECKPOINT, give a COCO .json with boxes, or pass --whole-frames if each image is a subject's crop."
            )
        return self.locator if unboxed else None


def _surest(most: int | None, frame: Frame) -> Frame:
    if most is None or len(frame.instances) <= most:
        return frame
    return replace(frame, instances=sorted(frame.instances, key=lambda one: -one.score)[:most])


def _frames_of_array(pixels: np.ndarray) -> Iterator[Frame]:
    stack = pixels if pixels.ndim == 4 else pixels[None]
    channels = 1 if pixels.ndim == 2 else pixels.shape[-1] if pixels.ndim in (3, 4) else 0
    if pixels.dtype != np.uint8 or channels not in (1, 3, 4) or not all(stack.shape[1:]):
        raise UserError(
            f"the array is {pixels.dtype} of shape {pixels.shape}. Give uint8 (H, W), (H, W, 3) or (N, H, W, 3)."
        )
    conversion = cv2.COLOR_GRAY2BGR if channels == 1 else cv2.COLOR_BGRA2BGR
    pictures = (np.ascontiguousarray(one) if channels == 3 else cv2.cvtColor(one, conversion) for one in stack)
    return (Frame(Path(), id=number, number=number).with_pixels(one) for number, one in enumerate(pictures))


def _boxed_subjects(boxes: Iterable[Sequence[float]]) -> list[Instance]:
    rows = [np.asarray(box, float) for box in boxes]
    if not all(row.shape == (4,) and np.isfinite(row).all() and row[2:].min() > 0 for row in rows):
        raise UserError("each of the boxes must be x, y, width and height, with a width and height over 0.")
    return [Instance(box=Box(*row.tolist())) for row in rows]
