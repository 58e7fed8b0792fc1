"""Opening a video with PyAV, and going through its packets."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from ...errors import UserError
from ..files import PathLike, require_file

# Before PyAV 19, a title in another encoding than UTF-8 is an error unless this is passed. From 19 on, this is one.
_ANY_METADATA: dict[str, Any] = dict(metadata_errors="replace") if int(av.__version__.split(".")[0]) < 19 else {}
_NOT_RECORDINGS = {"tty", "bin", "adf", "idf", "xbin", "hls", "dash", "concat", "sdp", "imf"}
"""FFmpeg would draw these text files as pictures, or follow them to other files."""


@contextmanager
def opened(path: PathLike) -> Iterator[tuple[InputContainer, VideoStream]]:
    name = str(require_file(path).absolute())  # FFmpeg would take a relative name with a colon for a network address
    try:
        with av.open(name, container_options={"protocol_whitelist": "file"}, **_ANY_METADATA) as container:
            streams = container.streams.video
            if not streams or streams[0].codec_context is None or container.format.name in _NOT_RECORDINGS:
                raise damaged(path, "no picture in a known encoding")
            streams[0].thread_type = "AUTO"
            yield container, streams[0]
    except av.FFmpegError as error:
        raise damaged(path, error.strerror) from None


def packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    """The stream's packets, but for the partial one that ends a cut-off recording."""
    partial = None
    for packet in container.demux(stream):
        if packet.size:
            if partial is not None:
                yield partial
            partial = packet if packet.is_corrupt else None
            if partial is None:
                yield packet


def damaged(path: PathLike, cause: str | None) -> UserError:
    return UserError(f"{path}: not a video, or damaged ({cause}). Copy or convert it again, or leave it out.")
