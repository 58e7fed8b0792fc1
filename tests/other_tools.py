"""Too large for CI: opens what we write with DeepLabCut, Lightning Pose and Datumaro, each in its own environment.

Usage: python tests/other_tools.py FOLDER [TOOL ...]

The environments are kept in FOLDER. They fall back on this one's packages, so that torch is not installed again.
"""

import subprocess
import sys
import sysconfig
import tempfile
import venv
from dataclasses import replace
from pathlib import Path

import numpy as np
from format_samples import POINTS, sample_projects

from mmpose_semi.data import Frame, Instance
from mmpose_semi.formats.labels import read_labels
from mmpose_semi.formats.predictions import prediction_writer
from mmpose_semi.formats.suggestions import write_suggestions

# Each script starts in the folder of the projects, checks what it finds, and saves it with every x moved by 1.
DEEPLABCUT = """
import deeplabcut, pandas as pd
from pathlib import Path
from deeplabcut.generate_training_dataset import merge_annotateddatasets
from deeplabcut.utils import auxiliaryfunctions

table, *_ = auxiliaryfunctions.load_analyzed_data("videos", "day1", "DLC_me")
assert table["DLC_me", "nose", "x"].tolist() == [10.5] * 9, table

folder = Path("deeplabcut/labeled-data/day1")
machine = pd.read_hdf(folder / "machinelabels-iter2.h5")
assert machine.iloc[0].tolist()[:3] == [10.5, 20.25, 0.5], machine
refined = machine.drop(columns="likelihood", level="coords")
refined.loc[:, (slice(None), slice(None), "x")] += 1
refined.to_hdf(folder / "CollectedData_me.h5", key="df_with_missing")
parts = ["nose", "left_ear", "right_ear"]
settings = dict(project_path="deeplabcut", scorer="me", video_sets={"day1.mp4": {}}, bodyparts=parts)
merged = merge_annotateddatasets(settings, Path("videos"))
assert merged.shape == (1, 6) and Path("deeplabcut", *merged.index[0]).is_file(), merged
"""
LIGHTNING_POSE = """
import pandas as pd
import imgaug.augmenters as iaa
from lightning_pose.data.datasets import BaseTrackingDataset

data = BaseTrackingDataset("lightning_pose", "suggested.csv", 48, 64, imgaug_transform=iaa.Sequential([]))
assert data.keypoint_names == ["nose", "left_ear", "right_ear"] and data[0]["keypoints"][:2].tolist() == [10.5, 20.25]
table = pd.read_csv("lightning_pose/suggested.csv", header=[0, 1, 2], index_col=0)
table.loc[:, (slice(None), slice(None), "x")] += 1
table.to_csv("lightning_pose/suggested.csv")
"""
DATUMARO = """
import datumaro as dm

data = dm.Dataset.import_from("coco_out", "coco_person_keypoints")
(item,) = data
(points,) = (one for one in item.annotations if one.type == dm.AnnotationType.points)
assert item.media.data.shape == (48, 64, 3) and list(points.points[:2]) == [10.5, 20.25]
assert data.categories()[dm.AnnotationType.label][points.label].name == "cat"
moved = points.wrap(points=[value + (place % 2 == 0) for place, value in enumerate(points.points)])
data.put(item.wrap(annotations=[moved if one is points else one for one in item.annotations]))
data.export("coco_back", "coco_person_keypoints", save_media=True)
"""
TOOLS = {
    "deeplabcut": (DEEPLABCUT, "deeplabcut"),
    "lightning-pose": (LIGHTNING_POSE, "lightning_pose/suggested.csv"),
    "datumaro": (DATUMARO, "coco_back"),
}
# Lightning Pose's video loader needs a GPU and NVIDIA's own index, and its label reader does without.
WITHOUT_NVIDIA = """
import importlib.metadata, subprocess, sys
needs = [need for need in importlib.metadata.requires(sys.argv[1]) if "nvidia" not in need and "extra ==" not in need]
subprocess.run([sys.executable, "-m", "pip", "install", "-q", *needs], check=True)
"""


def environment(home, tool):
    python = home / "bin/python"
    if not (home / "installed").exists():
        venv.create(home, symlinks=True, with_pip=True)
        next(home.glob("lib/*/site-packages")).joinpath("shared.pth").write_text(sysconfig.get_path("purelib"))
        subprocess.run([python, "-m", "pip", "install", "-q", "--no-deps", tool], check=True)
        subprocess.run([python, "-c", WITHOUT_NVIDIA, tool], check=True)
        (home / "installed").touch()
    return python


def write_outputs(folder):
    projects, subject = sample_projects(folder), Instance(np.array(POINTS), scores=np.full(3, 0.5))
    frame = Frame(Path(), instances=[subject], video=Path("day1.mp4"), number=7).with_pixels(
        np.zeros((48, 64, 3), np.uint8)
    )
    for format, out in dict(deeplabcut="deeplabcut", lightning_pose="lightning_pose", coco="coco_out").items():
        labels = read_labels(projects[format])
        write_suggestions([frame], replace(labels, images=[]), folder / out)
    with prediction_writer(folder / "videos/day1DLC_me.h5", labels.skeleton, "DLC_me") as write:
        for number in range(9):
            write(Frame(folder, number=number, instances=[subject]))


if __name__ == "__main__":
    environments, *chosen = sys.argv[1:]
    for tool in chosen or TOOLS:
        script, corrected = TOOLS[tool]
        python = environment(Path(environments, tool).absolute(), tool)
        with tempfile.TemporaryDirectory() as folder:
            write_outputs(Path(folder))
            version = (
                f"from importlib.metadata import version as v; print('{tool}', v('{tool}'), 'pandas', v('pandas'))"
            )
            subprocess.run([python, "-W", "ignore", "-c", script + version], cwd=folder, check=True)
            (image,) = (image for image in read_labels(Path(folder, corrected)).images if "7" in image.path.name)
            assert not image.uncorrected
            np.testing.assert_allclose(image.instances[0].keypoints, np.add(POINTS, (1, 0, 0)), atol=0.01)
            print("  opened what we wrote, and we read back what it saved")
