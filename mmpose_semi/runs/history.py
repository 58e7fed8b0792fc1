"""Which pictures a model has seen, and in which role."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from ..data import Frame
from ..data.same_picture import KnownPictures, Look, pixel_digest
from ..formats.sources import decoded
from ..inference import Model
from ..inference.description import ROLES, History, Role
from .stored_frames import stored_frames
from .work_folder import WorkFolder


class LabelledPictures:
    """Frames with digests, to be recognised also in compressed or scaled copies."""

    def __init__(self, frames: Sequence[Frame]) -> None:
        looks = {frame.digest: Look(frame.picture) for frame in decoded(frames, "Reading the labelled images")}
        self._known, self._digests = KnownPictures(looks.values()), list(looks)

    def seen_in(self, others: Iterable[Frame]) -> set[str]:
        """The digests of those that are among the others, which hold their pixels."""
        return {self._digests[place] for frame in others for place in self._known.find(frame.picture)}


class Seen:
    """Equal pixels are known from the model itself. Copies that were compressed or scaled need its work folder."""

    def __init__(self, model: Model) -> None:
        self._stored, self._folder = model.description.history, WorkFolder.around(model.files.folder)

    @property
    def is_known(self) -> bool:
        return bool(self._stored or self._folder)

    @cached_property
    def history(self) -> History:
        if self._stored:
            return self._stored
        return {role: {pixel_digest(frame.picture) for frame in self.pictures(role)} for role in ROLES}

    def pictures(self, role: Role) -> Iterator[Frame]:
        """Those that are still there, with their pixels."""
        frames = stored_frames(self._folder, role) if self._folder else []
        return decoded([frame for frame in frames if frame.path.exists()], "Reading the model's own images")

    def among(
        self, frames: Sequence[Frame], exactly: Sequence[Role] = (), by_look: Sequence[Role] = ()
    ) -> dict[Role, set[str]]:
        """For each of these roles, the digests of the frames that had it."""
        found = {role: {frame.digest for frame in frames} & self.history[role] for role in (*exactly, *by_look)}
        unknown = [frame for frame in frames if not any(frame.digest in found[role] for role in by_look)]
        if self._folder and unknown:
            labelled = LabelledPictures(unknown)
            for role in by_look:
                found[role] |= labelled.seen_in(self.pictures(role))
        return found
