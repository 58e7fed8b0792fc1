"""Keypoints for images, folders, videos and boxes."""

import os
from pathlib import Path

from ..errors import UserError
from ..formats.files import listed
from ..formats.sources import Sources
from ..options import takes
from ..predicting.batch import Batch
from ..predicting.output import Output, Settings
from ..runs.work_folder import WorkFolder
from .load import load_for_command
from .options import PredictOptions


@takes(PredictOptions)
def predict(options: PredictOptions) -> int:
    """Write keypoints to the file ``out``, or a file for each video into that folder. Returns the number of poses.

    The arguments are the options of ``mmpose-semi predict``.
    """
    paths = listed(options.source)
    out, render = Path(options.out), Path(options.render) if options.render else None
    is_batch = out.is_dir() or not out.suffix or str(options.out).endswith(os.sep)
    found = (
        [Sources.find([path], options.images) for path in paths] if is_batch else [Sources.find(paths, options.images)]
    )
    run, settings = WorkFolder.around(options.work_dir), Settings(options.uncertainty, options.subjects, options.raw)
    inputs = [file for sources in found for file in sources.files]
    inputs += [*map(Path, options.detector or ()), *(run.records if run else ())]
    if not is_batch:
        if options.format and out.suffix.lower() != f".{options.format}":
            raise UserError(f"{out}: does not end in .{options.format}. --format is for a folder.")
        (output := Output(out, render, settings)).check(inputs, options.overwrite)
        return output.write(load_for_command(options.work_dir, options), found[0])
    for folder in filter(None, (out, render)):
        if folder.is_file() or (folder == render and folder.suffix and not folder.is_dir()):
            raise UserError(f"{folder}: is not a folder. With one file a video, --out and --render name folders.")
    made_with = dict(detector=[Path(file).name for file in options.detector or ()], whole_frames=options.whole_frames)
    batch = Batch(out, f".{options.format or 'csv'}", render, settings, options.overwrite, made_with)
    return batch.run(
        load_for_command(options.work_dir, options), list(zip(map(Path, paths), found, strict=True)), inputs
    )
