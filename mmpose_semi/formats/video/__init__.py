"""Videos and TIFF stacks. Frame i is the i-th frame shown, also at a variable rate and after damage."""

from .reading import (
    DEFAULT_FPS,
    VIDEO_SUFFIXES,
    Frames,
    VideoInfo,
    frame_size,
    has_variable_rate,
    is_drawn_video,
    is_video,
    read_frames,
    sample_frames,
    video_depth,
    video_info,
)
from .writing import video_writer

__all__ = [
    "DEFAULT_FPS",
    "VIDEO_SUFFIXES",
    "Frames",
    "VideoInfo",
    "frame_size",
    "has_variable_rate",
    "is_drawn_video",
    "is_video",
    "read_frames",
    "sample_frames",
    "video_depth",
    "video_info",
    "video_writer",
]
