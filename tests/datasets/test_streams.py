import itertools
import json
import multiprocessing
import shutil

import numpy as np
import pytest
import torch
from support import assert_identical, build_runner, edited_copy, log_of, scalar, tiny_config, train

from mmpose_semi.datasets import KeypointDataset, TwoStreamDataset, TwoStreamSampler, UnlabeledDataset
from mmpose_semi.datasets.pipelines import TrainingPipeline
from mmpose_semi.errors import UserError


def streams(figures, **options):
    files = dict(data_root=str(figures), data_prefix=dict(img="images"))
    labeled = dict(files, type="KeypointDataset", ann_file="annotations/labeled.json")
    unlabeled = dict(files, type="UnlabeledDataset", ann_file="annotations/unlabeled.json")
    return TwoStreamDataset(labeled, (32, 48), unlabeled, **options)


def test_the_sampler_keeps_its_shares_and_makes_whole_reshuffled_passes(figures):
    sampler = TwoStreamSampler(streams(figures), batch_size=4, unlabeled_share=0.75, seed=3)
    batches = np.array(list(itertools.islice(sampler, 4 * 26))).reshape(26, 4)
    assert (batches[:, 0] < 5).all() and (batches[:, 1:] >= 5).all()
    passes = batches[:, 1:].reshape(6, 13)
    assert (np.sort(passes) == np.arange(5, 18)).all() and len(np.unique(passes, axis=0)) == 6
    assert sampler.batch(25).tolist() == batches[25].tolist()
    assert sampler.unlabeled_ids(2, 4).tolist() == sorted(batches[2:4, 1:].flatten() - 5)


def test_ranks_take_disjoint_data(figures):
    samplers = [TwoStreamSampler(streams(figures), 4) for _ in range(3)]
    for rank, sampler in enumerate(samplers):
        sampler.rank, sampler.world_size = rank, 3
    assert len({index for sampler in samplers for step in range(2) for index in sampler.batch(step)[2:]}) == 12


def test_subsets_are_the_first_or_seeded_or_all(figures):
    everything = streams(figures).labeled.paths.tolist()
    assert streams(figures, labeled_subset=dict(size=2)).labeled.paths.tolist() == everything[:2]
    assert streams(figures, labeled_subset=dict(size=1000)).labeled.paths.tolist() == everything
    picks = [tuple(streams(figures, labeled_subset=dict(size=2, seed=seed)).labeled.paths) for seed in (1, 1, 2, 3)]
    assert picks[0] == picks[1] and len(set(picks)) > 1


def test_a_folder_without_annotations_trains_at_the_asked_share(figures, tmp_path):
    config = tiny_config("cons", figures, tmp_path, train_dataloader__sampler__unlabeled_share=0.75)
    config.train_dataloader.dataset.unlabeled = dict(type="UnlabeledDataset", data_root=str(figures / "images"))
    assert "5 labelled and 24 unlabelled instances, 1 + 3 a step" in log_of(train(config))


def test_own_keypoints_never_get_cocos_flip_pairs(figures, tmp_path):
    def rename(document):
        document["categories"][0]["keypoints"] = [f"point{i}" for i in range(10)]

    path = edited_copy(figures / "annotations/labeled.json", tmp_path / "own.json", rename)
    config = tiny_config("supervised", figures, tmp_path, train_dataloader__dataset__labeled__ann_file=path)
    config.val_dataloader.dataset.ann_file = path
    runner = train(config)
    assert "flip pairs: []; mirroring is off" in log_of(runner) and "sigmas: [0.05" in log_of(runner)
    assert not runner.model.nets.teacher.test_cfg["flip_test"]


def test_an_annotation_of_an_unknown_image_is_named(figures, tmp_path, monkeypatch):
    messages = []
    monkeypatch.setattr("mmpose_semi.datasets.keypoint_dataset.print_log", lambda text, *_: messages.append(text))

    def stray(document):
        document["annotations"][0].update(id=77, image_id=999)

    assert len(KeypointDataset(edited_copy(figures / "annotations/val.json", tmp_path / "a.json", stray))) == 5
    assert "[77]" in messages[0]


def test_stock_augmentations_are_carried_over_or_kept_to_be_run():
    steps = [
        "LoadImage",
        "RandomFlip",
        "RandomHalfBody",
        "RandomBBoxTransform",
        "PhotometricDistortion",
        "Albumentation",
    ]
    pipeline = TrainingPipeline.read([*(dict(type=name) for name in steps), dict(type="GetBBoxCenterScale", padding=2)])
    assert (pipeline.padding, [step["type"] for step in pipeline.others[1]]) == (2, ["RandomHalfBody", "Albumentation"])
    flip, box, colour = pipeline.augment
    assert (flip["mirror"], box["rotate"]["limit"], box["rotate"]["prob"], box["scale"]["limit"]) == (0.5, 80, 0.6, 0.5)
    assert colour["contrast"]["limit"] == 0.5


@pytest.mark.parametrize("cache_gb", [0, 1])
def test_a_corrupt_image_is_named_and_skipped_and_many_stop_the_run(figures, tmp_path, cache_gb):
    data = shutil.copytree(figures, tmp_path / "data")
    config = tiny_config("mdss", data, tmp_path, steps=8, train_cfg__cache_gb=cache_gb)
    for name in ("unlabeled_3.jpg", "labeled_2.jpg"):
        (data / "images" / name).write_bytes((data / "images" / name).read_bytes()[:700])
    runner = train(config)
    assert log_of(runner).count("skipping") == 2 and "unlabeled_3.jpg" in log_of(runner)
    assert np.isfinite(scalar(runner, "train/loss")) and not runner.model.bank.accepted[2].any()
    for number in range(4, 8):
        (data / "images" / f"unlabeled_{number}.jpg").unlink()
    with pytest.raises(UserError, match="images of the unlabelled stream could not be read"):
        train(config)


def test_cached_data_is_decoded_once(figures, tmp_path, monkeypatch):
    reads, read = [], TwoStreamDataset.draw
    monkeypatch.setattr(
        TwoStreamDataset, "draw", lambda self, index, step: reads.append(index) or read(self, index, step)
    )
    train(tiny_config("mdss", figures, tmp_path, steps=16))
    assert sorted(reads) == list(range(18))
    reads.clear()
    runs = [
        train(tiny_config("cons", figures, tmp_path / name, steps=6, train_cfg__cache_gb=size))
        for name, size in (("labelled", 10 * 108 * 108 * 3e-9), ("none", 0))
    ]
    assert [run.train_loop.dataloader.kept for run in runs] == [5, 0] and len(reads) == (5 + 12) + 24
    assert_identical(*(run.model.state_dict() for run in runs))


def test_the_workers_end_once_all_is_cached(figures, tmp_path):
    def batches(**options):
        runner = build_runner(tiny_config("cons", figures, tmp_path, steps=12, **options))
        return [(one, multiprocessing.active_children()) for one in runner.train_loop.dataloader.from_step(1)]

    wanted, found = batches(train_cfg__cache_gb=0), batches(train_dataloader__num_workers=2)
    for (one, _), (other, _) in zip(wanted, found, strict=True):
        assert torch.equal(one.index, other.index) and torch.equal(one.pixels, other.pixels)
    assert len(found[0][1]) - len(found[-1][1]) == 2


def test_cepdofs_rotated_boxes(real_data):
    dataset = UnlabeledDataset("annotations/video_0.json", str(real_data / "cepdof"), dict(img="video_0"))
    boxes = [
        row["bbox"] for row in json.loads((real_data / "cepdof/annotations/video_0.json").read_text())["annotations"]
    ]
    np.testing.assert_allclose(dataset.instances.boxes, boxes, rtol=1e-5)
