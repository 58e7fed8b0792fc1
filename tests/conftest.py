import gc
import os
import shutil
from pathlib import Path

import pytest

ODD = "é {{$HOME:x}} <b>'s"


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="leave the GPU visible, for tests/test_gpu.py")


def pytest_configure(config):
    if not config.getoption("--gpu"):  # mmengine picks one device a process, and most tests expect exact CPU results
        os.environ.update(CUDA_VISIBLE_DEVICES="", MMPOSE_SEMI_DEVICE="cpu")
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the networks are tiny, and tests run side by side
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["PYNWB_NO_CACHE_DIR"] = "1"  # movement imports pynwb, whose cache two workers would write at once
    import mmpose_semi  # noqa: F401  (before any test imports mmpose)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries' objects last, and each stage of a run would search them for garbage for a second."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_unconfigure():
    gc.unfreeze()  # or Triton reports its objects as leaked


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
    from support import quicken_runner

    with pytest.MonkeyPatch.context() as patch:
        quicken_runner(patch)
        yield


@pytest.fixture(scope="session")
def located_run(tmp_path_factory):
    """A run that has really learnt to find two drawn animals, beside their labels and ``day1.mp4``."""
    from animals import swimming, write_labels, write_video
    from filelock import FileLock
    from support import tiny_estimator

    from mmpose_semi import train
    from mmpose_semi.models.config_files import config_text

    home = tmp_path_factory.getbasetemp()
    home = (home.parent if os.environ.get("PYTEST_XDIST_WORKER") else home) / "animals"  # one for all workers
    with FileLock(home.with_suffix(".lock")):
        if not (home / "run/report.html").exists():
            poses, decoder = (
                swimming(90, 2),
                dict(type="UDPHeatmap", input_size=(48, 48), heatmap_size=(12, 12), sigma=1),
            )
            labels, video = write_labels(home, poses, range(1, 89, 4)), write_video(home / "day1.mp4", poses)
            (home / "base.py").write_text(config_text(dict(model=tiny_estimator(4, 12, decoder))))
            faster = {"optim_wrapper.optimizer.lr": 1e-2}
            train(labels, home / "run", unlabeled=video, base=home / "base.py", steps=400, cfg_options=faster)
    return home / "run"
