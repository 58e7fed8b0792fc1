import os
from pathlib import Path
from types import SimpleNamespace

import pytest


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="leave the GPU visible, for tests/test_gpu.py")


def pytest_configure(config):
    if not config.getoption("--gpu"):  # mmengine picks one device a process, and most tests expect exact CPU results
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the networks are tiny, and tests run side by side
    import mmpose_semi  # noqa: F401  (before any test imports mmpose)


@pytest.fixture(scope="session")
def figures(tmp_path_factory):
    """A generated data set, laid out like the real ones."""
    from mmpose_semi.apis.figures import write_figures

    folder = tmp_path_factory.mktemp("figures")
    write_figures(folder, dict(labeled=5, unlabeled=13, val=6))
    return folder


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("MMPOSE_SEMI_DATA"):
        pytest.skip("MMPOSE_SEMI_DATA does not name the folder of real data")
    return Path(os.environ["MMPOSE_SEMI_DATA"]).resolve()


@pytest.fixture(autouse=True)
def quick_runner(monkeypatch):
    """mmengine spends longer on formatting, probing compilers and collecting garbage than these tests on training."""
    monkeypatch.setattr("mmengine.runner.runner.collect_env", dict)
    monkeypatch.setattr("mmengine.dataset.base_dataset.gc", SimpleNamespace(collect=int))
    monkeypatch.setattr("mmengine.config.config.FormatCode", lambda text, **options: (text, False))
