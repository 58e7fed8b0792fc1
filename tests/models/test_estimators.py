"""mmpose's own configs under our methods, and our control against mmpose's own training."""

import importlib.util

import numpy as np
import pytest
import torch
from mmengine import Config
from mmengine.dataset import pseudo_collate
from mmpose.apis import inference_topdown, init_model
from mmpose.registry import DATASETS, MODELS
from support import (
    HEATMAP,
    HOURGLASS,
    ROOT,
    RTMPOSE,
    STOCK,
    dumped,
    log_of,
    ready,
    scalar,
    stock_estimator,
    tiny_config,
    train,
)

from mmpose_semi import export, load
from mmpose_semi.errors import UserError
from mmpose_semi.models.config_files import without_pretrained


@pytest.mark.parametrize(
    ("path", "method"),
    [
        (HEATMAP.format("res50_dark-8xb64"), "supervised"),
        (HEATMAP.format("hrnet-w32_udp-8xb64"), "cons"),
        (HEATMAP.format("mobilenetv2_8xb64"), "default"),
        (HEATMAP.format("ViTPose-small_8xb64"), "cons"),
        ("simcc/coco/simcc_mobilenetv2_wo-deconv-8xb64-210e_coco-256x192.py", "multiaugs"),
        *((path, method) for path in (HOURGLASS, RTMPOSE) for method in ("mean_teacher", "mdss", "sspcm", "default")),
    ],
)
def test_a_stock_estimator_trains_validates_and_exports(path, method, figures, tmp_path):
    if "ViT" in path and not importlib.util.find_spec("mmpretrain"):
        pytest.skip("ViTPose needs mmpretrain")
    config = tiny_config(method, figures, tmp_path / "run", steps=2, default_hooks__checkpoint__save_optimizer=False)
    config.model.estimator, config.model.input_size = stock_estimator(path), (64, 64)
    runner = train(config)
    assert scalar(runner, "train/loss") > 0 and np.isfinite(scalar(runner, "val/pose/error"))

    exported = export(dumped(config), tmp_path / "run/iter_2.pth", tmp_path / "export")
    assert "mmpose_semi" not in exported.config.read_text()
    image, corners = figures / "images/val_1.jpg", (0, 95)
    (stock,) = inference_topdown(
        init_model(str(exported.config), str(exported.checkpoint), "cpu"), str(image), np.array([[0, 0, 95, 95]])
    )
    (ours,) = load(exported.folder, precision="float32").predict(image)[0].instances
    if "hm_" in path:  # SimCC's own scores are logits
        np.testing.assert_allclose(
            ours.scores, stock.pred_instances.keypoint_scores[0].clip(0, 1), rtol=1e-3, atol=1e-5
        )
    assert (
        np.median(np.abs(ours.xy - stock.pred_instances.keypoints[0].clip(*corners))) < 0.05
    )  # untrained maps have near ties


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("topdown_regression/coco/td-reg_mobilenetv2_rle-pretrained-8xb64-210e_coco-256x192.py", "regression"),
        ("yoloxpose/coco/yoloxpose_tiny_4xb64-300e_coco-416.py", "bottom-up"),
    ],
)
def test_what_cannot_work_is_refused_when_the_model_is_built(path, reason):
    with pytest.raises(UserError, match=reason):
        MODELS.build(dict(type="Cons", estimator=Config.fromfile(STOCK / path).model))


@pytest.mark.parametrize("path", [HOURGLASS, RTMPOSE])
def test_the_control_has_the_loss_and_gradients_of_stock_training(path, figures, tmp_path):
    config = tiny_config("supervised", figures, tmp_path, model__precision="float32", train_dataloader__batch_size=8)
    config.model.estimator, config.model.input_size = stock_estimator(path), (192, 192)
    labeled = config.train_dataloader.dataset.labeled
    labeled.pipeline = [dict(type="GetBBoxCenterScale", padding=1.25)]
    runner, batch = ready(config)
    method = runner.model
    terms, _ = method.backward_step(batch, torch.ones(()))

    stock = MODELS.build(method.configs["student"])
    stock = runner.wrap_model(None, stock)
    stock.load_state_dict(method.nets.student.state_dict())
    crop = dict(type="TopdownAffine", input_size=(192, 192))
    target = dict(type="GenerateTarget", encoder=method.configs["student"]["head"]["decoder"])
    pipeline = [dict(type="LoadImage"), *labeled.pipeline, crop, target, dict(type="PackPoseInputs")]
    dataset = DATASETS.build(dict(labeled, pipeline=pipeline))
    samples = pseudo_collate([dataset[index] for index in batch.labeled.ids.tolist()])
    loss = stock(**stock.data_preprocessor(samples, True), mode="loss")["loss_kpt"] / (4 if path == RTMPOSE else 1)
    loss.backward()
    assert terms["labeled_student"] == pytest.approx(loss.item(), rel=2e-3)
    ours, theirs = (
        torch.cat([p.grad.flatten() for p in net.head.parameters()]) for net in (method.nets.student, stock)
    )
    assert torch.cosine_similarity(ours, theirs, dim=0) > 0.995


def test_a_kernel_wider_than_its_map_trains_in_float32_on_a_cpu():
    for side, dtype in ((64, torch.float32), (96, torch.bfloat16)):
        config = dict(type="Cons", estimator=stock_estimator(RTMPOSE), input_size=(side, side), precision="bfloat16")
        assert MODELS.build(config).dtype_on(torch.device("cpu")) == dtype


@pytest.mark.parametrize("base", [None, RTMPOSE])
def test_the_docs_stock_config_trains(base, figures, tmp_path):
    text = (ROOT / "docs/examples/stock_config.py").read_text()
    if base:
        text = text.replace(HEATMAP.format("res50_8xb64"), base)
    (tmp_path / "example.py").write_text(text.replace("SSPCM", "Cons"))
    config, own = Config.fromfile(tmp_path / "example.py"), tiny_config("cons", figures, tmp_path)
    config.model.estimator, config.model.input_size = without_pretrained(config.model.estimator.to_dict()), (64, 64)
    config.model.estimator.head.out_channels = 10
    files = dict(type="KeypointDataset", data_root=str(figures), data_prefix=dict(img="images"))
    config.train_dataloader.dataset.labeled.update(files, ann_file="annotations/labeled.json")
    config.train_dataloader.dataset.unlabeled.data_root = str(figures / "images")
    config.train_dataloader.update(batch_size=4, num_workers=0)
    config.val_dataloader.dataset.update(files, ann_file="annotations/val.json")
    config.val_dataloader.num_workers, config.val_evaluator.ann_file = 0, str(figures / "annotations/val.json")
    config.work_dir, config.train_cfg.max_iters = own.work_dir, 2
    if base and not importlib.util.find_spec("albumentations"):
        with pytest.raises(UserError, match="albumentations is not installed"):
            train(config)
        for steps in (config.train_dataloader.dataset.labeled.pipeline, config.custom_hooks[-1].switch_pipeline):
            steps[:] = [step for step in steps if step["type"] != "Albumentation"]
    log = log_of(train(config))
    assert "an image at a time" in log and "student/coco/AP" in log and (tmp_path / "iter_2.pth").exists()
