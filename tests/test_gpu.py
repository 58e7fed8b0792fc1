"""A GPU computes what a CPU does, and a CUDA graph what eager steps do. Run by ``make test-gpu``."""

import copy
import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from mmpose.apis import inference_topdown, init_model
from support import (
    ACCEPT_ALL,
    HEATMAP,
    HOURGLASS,
    LIVELY,
    METHODS,
    ROOT,
    RTMPOSE,
    Signal,
    assert_identical,
    build_runner,
    checkpoint_tensors,
    dumped,
    free_port,
    gradient,
    log_of,
    ready,
    scalar,
    stock_estimator,
    tiny_config,
    train,
)

import mmpose_semi
from mmpose_semi.models.task import Task

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU and --gpu")


@pytest.fixture(autouse=True)
def exact_kernels():
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        yield


@pytest.fixture
def draws_on_the_cpu(monkeypatch):
    """The two devices' generators give different numbers for one seed."""
    for name in ("rand", "randint"):
        draw = getattr(torch, name)
        monkeypatch.setattr(torch, name, lambda *sizes, device=None, draw=draw: draw(*sizes).to(device))
    monkeypatch.setattr(torch, "randn_like", lambda like: torch.randn(like.shape).to(like))


def weights(runner):
    return torch.cat([parameter.detach().flatten() for parameter in runner.model.parameters()])


@pytest.mark.parametrize("name", METHODS)
def test_losses_and_gradients_match_the_cpus(name, figures, tmp_path, request):
    config = tiny_config(name, figures, tmp_path, steps=30, train_dataloader__batch_size=8, **ACCEPT_ALL.get(name, {}))
    config.optim_wrapper.optimizer.lr = 0.02
    runner, _ = ready(config)
    runner.train()  # untrained maps are flat, and their peaks would be decided by rounding
    request.getfixturevalue("draws_on_the_cpu")
    feeder, found = runner.train_loop.dataloader, []
    for device, precision in (("cpu", "float32"), ("cuda", "float32"), ("cuda", "bfloat16")):
        method = copy.deepcopy(runner.model).to(device)
        method.precision = precision
        method.setup(Task(feeder.dataset, feeder.sampler, 30, method.task.fill.to(device)))
        method.zero_grad()
        batch = method.task.batch(*(tensor.to(device) for tensor in next(feeder.from_step(0))))
        torch.manual_seed(0)
        terms, _ = method.backward_step(batch, torch.ones((), device=device))
        found.append((sum(terms.values()).item(), gradient(method).cpu()))
    (loss, wanted), *others = found
    for (other, gradients), tolerance, cosine in zip(others, (1e-4, 0.03), (0.9999, 0.9), strict=True):
        assert other == pytest.approx(loss, rel=tolerance)
        assert torch.cosine_similarity(gradients, wanted, dim=0) > cosine


@pytest.mark.parametrize(("name", "accumulate"), [*((name, 1) for name in METHODS), ("default", 2)])
def test_a_graph_trains_as_eager_steps_do(name, accumulate, figures, tmp_path):
    options = dict(LIVELY.get(name, {}), steps=30, model__precision="float32", train_cfg__val_interval=10)
    options.update(optim_wrapper__accumulative_counts=accumulate)
    eager = train(tiny_config(name, figures, tmp_path / "eager", train_cfg__cuda_graph=False, **options))
    graphed = train(tiny_config(name, figures, tmp_path / "graphed", **options))
    assert graphed.train_loop.graphed.graph is not None
    assert torch.equal(weights(graphed), weights(eager))
    assert scalar(graphed, "train/loss") == pytest.approx(scalar(eager, "train/loss"), rel=0.01)


def test_a_failed_capture_goes_on_without_a_graph(figures, tmp_path):
    def fail_in_a_capture(*_):
        if torch.cuda.is_current_stream_capturing():
            torch.cuda.synchronize()  # which spoils the capture itself

    runner = build_runner(tiny_config("cons", figures, tmp_path, steps=6))
    runner.model.nets.student.head.register_forward_hook(fail_in_a_capture)
    runner.train()
    assert runner.iter == 6 and "its capture failed" in log_of(runner)


def test_the_own_locator_learns_and_tracks(located_run):
    frames = mmpose_semi.load(located_run).predict(located_run.parent / "day1.mp4")
    assert {tuple(frame.named) for frame in frames} == {("individual1", "individual2")}


def test_an_estimator_that_waits_for_the_gpu_trains_without_a_graph(figures, tmp_path):
    runner = build_runner(tiny_config("cons", figures, tmp_path, steps=6))
    runner.model.nets.student.head.register_forward_hook(lambda head, inputs, maps: maps + 0 * maps.max().item())
    runner.train()
    assert runner.train_loop.graphed.graph is None and "test_gpu.py" in log_of(runner)


@pytest.mark.parametrize(
    "path", [HEATMAP.format("hrnet-w32_udp-8xb64"), HEATMAP.format("mobilenetv2_8xb64"), HOURGLASS, RTMPOSE]
)
def test_stock_estimators_train_in_a_graph(path, figures, tmp_path):
    config = tiny_config("default", figures, tmp_path, steps=6, **ACCEPT_ALL["default"])
    config.model.estimator, config.model.input_size = stock_estimator(path), (64, 64)
    runner = train(config)
    assert "without a CUDA graph" not in log_of(runner)
    assert scalar(runner, "train/loss") > 0 and np.isfinite(scalar(runner, "val/pose/error"))


@pytest.mark.parametrize("name", ["default", "mdss", "sspcm"])
def test_a_resumed_run_ends_bit_for_bit(name, figures, tmp_path):
    train(tiny_config(name, figures, tmp_path / "whole", steps=20, **LIVELY[name]))
    config = tiny_config(name, figures, tmp_path / "cut", steps=20, **LIVELY[name])
    runner = build_runner(config)
    runner.register_hook(Signal(9))
    with pytest.raises(SystemExit, match="143"):
        runner.train()
    config.resume = True
    train(config)
    assert_identical(*(checkpoint_tensors(tmp_path / run / "iter_20.pth") for run in ("whole", "cut")))


def test_amp_on_a_gpu_without_bfloat16_scales_its_loss(figures, tmp_path, monkeypatch):
    monkeypatch.setattr("mmpose_semi.engine.optimizer.resolve_precision", lambda *_: torch.float32)
    plain = train(tiny_config("cons", figures, tmp_path / "plain", steps=30, model__precision="float32"))
    half = train(tiny_config("cons", figures, tmp_path / "half", steps=30, optim_wrapper__type="AmpOptimWrapper"))
    assert half.model.precision == "float16" and half.optim_wrapper.loss_scaler.get_scale() > 1
    losses = [runner.message_hub.get_scalar("train/loss").mean(10) for runner in (half, plain)]
    assert losses[0] == pytest.approx(losses[1], rel=0.05)


def test_the_launch_script_trains_over_nccl(figures, tmp_path):
    config = dumped(tiny_config("mdss", figures, tmp_path / "run", **LIVELY["mdss"]))
    done = subprocess.run(
        ["bash", ROOT / "tools/dist_train.sh", config, str(torch.cuda.device_count()), "--amp"],
        env={**os.environ, "PORT": free_port(), "PYTHON": sys.executable},
        capture_output=True,
        text=True,
    )
    assert "teacher2/pose/error" in done.stdout and (tmp_path / "run/iter_4.pth").exists(), done.stderr[-3000:]


@pytest.mark.parametrize("name", ["default", "mdss", "sspcm"])
def test_a_graph_under_nccl_trains_as_one_process_does(name, figures, tmp_path, monkeypatch):
    options = dict(LIVELY[name], steps=30, model__precision="float32")
    alone = train(tiny_config(name, figures, tmp_path / "alone", **options))
    place = dict(RANK="0", LOCAL_RANK="0", WORLD_SIZE="1", MASTER_ADDR="127.0.0.1", MASTER_PORT=free_port())
    for key, value in place.items():
        monkeypatch.setenv(key, value)
    try:
        ranked = train(tiny_config(name, figures, tmp_path / "ranked", launcher="pytorch", **options))
    finally:
        torch.distributed.destroy_process_group()
    assert ranked.distributed and torch.equal(weights(ranked), weights(alone))
    assert ranked.train_loop.graphed.graph is not None


def test_the_commands_train_a_model_that_predicts_alike_on_a_cpu(figures, tmp_path):
    labels, run = figures / "annotations/val.json", tmp_path / "run"
    mmpose_semi.train(labels=labels, unlabeled=figures / "images", work_dir=run, steps=300, compare=True)
    mmpose_semi.predict(run, labels, out=tmp_path / "found.json")
    mmpose_semi.suggest(run, count=2, out=tmp_path / "suggested")
    assert (run / "report.html").exists() and any((tmp_path / "suggested").iterdir())

    document, ours = json.loads(labels.read_text()), json.loads((tmp_path / "found.json").read_text())[0]
    (image,) = (image for image in document["images"] if image["id"] == ours["image_id"])
    model = init_model(str(run / "export/config.py"), str(run / "export/model.pth"), "cpu")
    (stock,) = inference_topdown(model, str(figures / "images" / image["file_name"]), [ours["bbox"]], "xywh")
    gaps = np.reshape(ours["keypoints"], (-1, 3))[:, :2] - stock.pred_instances.keypoints[0]
    assert np.median(np.abs(gaps)) < 0.2
