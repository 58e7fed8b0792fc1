import errno
import os
import shutil
import signal
import time

import pytest
import torch
from support import (
    LIVELY,
    METHODS,
    Signal,
    assert_identical,
    build_runner,
    checkpoint_tensors,
    edited_copy,
    finish,
    log_of,
    scalar,
    start_training,
    tiny_config,
    train,
)

from mmpose_semi.datasets import TwoStreamDataset
from mmpose_semi.errors import UserError


@pytest.mark.parametrize(("name", "accumulate"), [*((name, 1) for name in METHODS), ("mdss", 2)])
def test_sigterm_saves_and_the_resumed_run_ends_bit_for_bit(name, accumulate, figures, tmp_path):
    options = dict(LIVELY.get(name, {}), steps=7, optim_wrapper__accumulative_counts=accumulate)
    train(tiny_config(name, figures, tmp_path / "whole", **options))
    config = tiny_config(name, figures, tmp_path / "cut", train_cfg__val_interval=2, **options)
    runner = build_runner(config)
    runner.register_hook(Signal(3))
    with pytest.raises(SystemExit, match="143"):
        runner.train()
    assert [path.name for path in (tmp_path / "cut").glob("*.pth")] == [f"iter_{2 + accumulate}.pth"]
    config.update(resume=True, randomness=dict(seed=None))
    train(config)
    assert_identical(*(checkpoint_tensors(tmp_path / run / "iter_7.pth") for run in ("whole", "cut")))


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.01)


def test_mmposes_script_survives_sigterm_to_its_workers_and_kill_9(figures, tmp_path):
    options = dict(LIVELY["mdss"], steps=60, default_hooks__checkpoint__interval=20, train_cfg__cache_gb=0)
    train(tiny_config("mdss", figures, tmp_path / "whole", **options))
    config = tiny_config("mdss", figures, tmp_path / "cut", train_dataloader__num_workers=1, **options)
    for step, signal_number, status in ((20, signal.SIGTERM, 143), (40, signal.SIGKILL, -9)):
        process = start_training(config, "--resume")
        wait_for(tmp_path / f"cut/iter_{step}.pth", process)
        os.killpg(process.pid, signal_number)
        finish(process, status)
    config.resume = True
    train(config)
    assert_identical(*(checkpoint_tensors(tmp_path / run / "iter_60.pth") for run in ("whole", "cut")))


def test_resuming_at_step_100000_reads_only_the_next_batch(figures, tmp_path, monkeypatch):
    config = tiny_config("cons", figures, tmp_path, steps=1)
    train(config)
    saved = torch.load(tmp_path / "iter_1.pth")
    saved["meta"]["iter"] = 100_000
    torch.save(saved, tmp_path / "iter_1.pth")
    reads, read = [], TwoStreamDataset.draw
    monkeypatch.setattr(
        TwoStreamDataset, "draw", lambda self, index, step: reads.append(index) or read(self, index, step)
    )
    config.resume, config.train_cfg.max_iters, config.train_cfg.cache_gb = True, 100_001, 0
    assert train(config).train_dataloader.sampler.batch(100_000).tolist() == reads


def test_a_full_disk_leaves_the_last_checkpoint_good(figures, tmp_path, monkeypatch):
    save = torch.save

    def fill_up(checkpoint, file):
        if checkpoint["meta"]["iter"] == 3:
            file.write(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(checkpoint, file)

    monkeypatch.setattr(torch, "save", fill_up)
    stock_hook = dict(_delete_=True, type="CheckpointHook", interval=1, by_epoch=False, max_keep_ckpts=1)
    with pytest.raises(OSError, match="disk is full"):
        train(tiny_config("cons", figures, tmp_path, default_hooks__checkpoint=stock_hook))
    assert [path.name for path in tmp_path.glob("*.pth")] == ["iter_2.pth"]
    assert torch.load((tmp_path / "last_checkpoint").read_text())["meta"]["iter"] == 2


def test_changed_data_is_refused_with_the_cause_and_moved_data_is_not(figures, tmp_path):
    train(tiny_config("cons", figures, tmp_path / "run", steps=2))
    data = shutil.copytree(figures, tmp_path / "moved")
    config = tiny_config("cons", data, tmp_path / "run", steps=3, resume=True)
    assert train(config).iter == 3

    shutil.copy(data / "images/val_1.jpg", data / "images/unlabeled_1.jpg")
    with pytest.raises(UserError, match="the unlabelled image files differ"):
        train(config)
    config.default_hooks.checkpoint.accept_changed_images = True
    train(config)

    def nudge(document):
        document["annotations"][0]["keypoints"][0] += 1

    edited_copy(data / "annotations/labeled.json", data / "annotations/labeled.json", nudge)
    with pytest.raises(UserError, match="labelled keypoints"):
        train(config)


def test_save_best_follows_the_headline(figures, tmp_path):
    best = dict(default_hooks__checkpoint__save_best="pose/error", default_hooks__checkpoint__rule="less")
    train(tiny_config("dual", figures, tmp_path, train_cfg__val_interval=2, **best))
    (path,) = tmp_path.glob("best_*.pth")
    assert torch.load(path, weights_only=True)["meta"]["mmpose_semi"]["headline"] == "a"


def test_save_best_beside_one_kept_checkpoint(figures, tmp_path):
    hook = dict(type="SafeCheckpointHook", interval=2, max_keep_ckpts=1, save_best="pose/error", rule="less")
    train(tiny_config("cons", figures, tmp_path, steps=7, train_cfg__val_interval=3, default_hooks__checkpoint=hook))
    assert sorted(path.name[:6] for path in tmp_path.glob("*.pth")) == ["best_p", "iter_7"]


def test_early_stopping_saves(figures, tmp_path):
    stop = dict(type="EarlyStoppingHook", monitor="pose/error", rule="less", stopping_threshold=1e9)
    train(tiny_config("cons", figures, tmp_path, steps=9, train_cfg__val_interval=3, custom_hooks=[stop]))
    assert torch.load(tmp_path / "iter_3.pth")["meta"]["iter"] == 3


def test_a_damaged_validation_image_is_named_and_has_no_error(figures, tmp_path):
    data = shutil.copytree(figures, tmp_path / "data")
    (data / "images/val_6.jpg").write_text("damaged")
    damaged = train(tiny_config("cons", data, tmp_path / "a"))
    edited_copy(
        data / "annotations/val.json",
        data / "annotations/val.json",
        lambda d: (d["images"].pop(), d["annotations"].pop()),
    )
    without = train(tiny_config("cons", data, tmp_path / "b"))
    assert "val_6.jpg: not an image" in log_of(damaged)
    assert scalar(damaged, "val/pose/error") == pytest.approx(scalar(without, "val/pose/error"), rel=1e-3)
