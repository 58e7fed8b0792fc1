import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

ODD = "é {{$HOME:x}} <b>'s"


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="leave the GPU visible, for tests/test_gpu.py")


def pytest_configure(config):
    if not config.getoption("--gpu"):  # mmengine picks one device a process, and most tests expect exact CPU results
        os.environ.update(CUDA_VISIBLE_DEVICES="", MMPOSE_SEMI_DEVICE="cpu")
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the networks are tiny, and tests run side by side
    import mmpose_semi  # noqa: F401  (before any test imports mmpose)


@pytest.fixture(scope="session")
def figures(tmp_path_factory):
    """A generated data set, laid out like the real ones."""
    from mmpose_semi.datasets.figures import write_figures

    folder = tmp_path_factory.mktemp("figures")
    write_figures(folder, dict(labeled=5, unlabeled=13, val=6))
    return folder


@pytest.fixture(scope="session")
def project(figures, tmp_path_factory):
    """A user's folder: labels, images, a video of the unlabelled ones, and a small model of their own."""
    import torch
    from mmpose.registry import MODELS
    from support import edited_copy, tiny_estimator

    from mmpose_semi.formats.images import read_image
    from mmpose_semi.formats.video import video_writer
    from mmpose_semi.models.config_files import config_text

    folder = shutil.copytree(figures, tmp_path_factory.mktemp("user") / ODD)
    with video_writer(folder / "clip.mp4") as append:
        for number in range(1, 14):
            append(read_image(folder / f"images/unlabeled_{number}.jpg"))
    estimator = tiny_estimator(17, decoder=dict(type="UDPHeatmap", input_size=(64, 64), heatmap_size=(16, 16), sigma=1))
    (folder / "base.py").write_text(config_text(dict(model=estimator)))
    torch.save({"state_dict": MODELS.build(estimator).state_dict()}, folder / "base.pth")

    def crowd(document):
        for row in document["annotations"]:
            row["bbox"] = [10, 5, 75, 88]
        document["annotations"].append(dict(document["annotations"][0], id=99, bbox=[0, 0, 60, 90]))

    edited_copy(folder / "annotations/val.json", folder / "annotations/crowd.json", crowd)
    return folder


@pytest.fixture(scope="session")
def run(project, tmp_path_factory):
    """A finished run on whole frames, with its control. Tests must leave it as it is."""
    from support import command, contents

    before, folder = contents(project), tmp_path_factory.mktemp("work") / ODD
    arguments = ["--labels", project / "annotations/val.json", "--unlabeled", project / "clip.mp4", project / "images"]
    arguments += ["--work-dir", folder, "--base", project / "base.py", "--checkpoint", project / "base.pth"]
    assert command("train", *arguments, "--steps", "20", "--val-share", "0.34", "--compare") == 0
    assert contents(project) == before
    return folder


@pytest.fixture(scope="session")
def boxed_run(project, tmp_path_factory):
    """A finished run on boxed subjects."""
    from mmpose_semi import train

    labels, folder = project / "annotations/crowd.json", tmp_path_factory.mktemp("boxed")
    train(labels, folder, unlabeled=project / "annotations/labeled.json", base=project / "base.py", steps=20)
    return folder


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("MMPOSE_SEMI_DATA"):
        pytest.skip("MMPOSE_SEMI_DATA does not name the folder of real data")
    return Path(os.environ["MMPOSE_SEMI_DATA"]).resolve()


@pytest.fixture(autouse=True, scope="session")
def quick_runner():
    """mmengine spends longer on formatting, probing compilers and collecting garbage than these tests on training."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mmengine.runner.runner.collect_env", dict)
        patch.setattr("mmengine.dataset.base_dataset.gc", SimpleNamespace(collect=int))
        patch.setattr("mmengine.config.config.FormatCode", lambda text, **options: (text, False))
        yield
