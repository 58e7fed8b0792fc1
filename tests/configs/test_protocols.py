"""Every bundled config builds, trains and evaluates, on generated data of its layout."""

import json
import runpy
import shutil

import numpy as np
import pytest
from mmengine import Config
from scipy.io import savemat
from support import ROOT, build_runner, scalar, train

from mmpose_semi.data.skeleton import Skeleton
from mmpose_semi.formats.images import write_image

CONFIGS = sorted(ROOT.glob("configs/[!_]*/*.py"))
convert_mdss = runpy.run_path(str(ROOT / "tools/convert_mdss.py"))


def write_set(root, images, files, names, count=4):
    noise, rows, annotations = np.random.default_rng(0), [], []
    for number in range(1, count + 1):
        write_image(root / images / f"{number:012}.jpg", noise.integers(0, 255, (80, 100, 3), np.uint8))
        rows.append(dict(id=number, file_name=f"{number:012}.jpg", width=100, height=80))
        points = np.column_stack([noise.uniform(20, 70, (len(names), 2)), np.full(len(names), 2)])
        box = dict(bbox=[10, 10, 70, 65], area=100, iscrowd=0, category_id=1, score=0.9)
        annotations.append(dict(box, id=number, image_id=number, keypoints=points.ravel().tolist()))
    document = dict(info={}, images=rows, annotations=annotations, categories=[dict(id=1, name="x", keypoints=names)])
    for file in files:
        write_json(root / file, document)
    return document


def write_json(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("protocols")
    splits = ["labeled", "unlabeled", "unlabeled_truth", "val", "test"]
    for name, source in convert_mdss["SOURCES"].items():
        files = [f"annotations/{source.prefix}{split}.json" for split in splits]
        write_set(root / name, "images", files, list(source.skeleton.names))
    for folder, prefix, keypoints in (("coco", "", 17), ("wepdtof_pose/coco", "images/", 14)):
        for split in ("train2017", "val2017"):
            files = [f"annotations/person_keypoints_{split}.json"]
            coco = write_set(root / folder, prefix + split, files, [f"k{i}" for i in range(keypoints)])
    shutil.copytree(root / "coco/train2017", root / "coco/unlabeled2017")
    write_json(root / "coco/person_detection_results/unlabeled2017_detections.json", coco["annotations"])
    shutil.copytree(root / "coco/train2017", root / "cepdof/Lunch1")
    rotated = [dict(image_id=row["id"], bbox=[50, 40, 30, 60, 35]) for row in coco["images"]]
    write_json(root / "cepdof/annotations/Lunch1.json", dict(images=coco["images"], annotations=rotated, categories=[]))

    aic_images = "ai_challenger_keypoint_train_20170902/keypoint_train_images_20170902"
    write_set(root / "aic", aic_images, ["annotations/aic_train.json"], [f"k{i}" for i in range(14)])
    mpii = write_set(root / "mpii", "images", [], [f"k{i}" for i in range(16)])
    people = [
        dict(image=image["file_name"], center=[50, 40], scale=0.4, joints_vis=[1] * 16)
        | dict(joints=np.reshape(row["keypoints"], (16, 3))[:, :2].tolist())
        for image, row in zip(mpii["images"], mpii["annotations"], strict=True)
    ]
    for split in ("train", "val"):
        write_json(root / f"mpii/annotations/mpii_{split}.json", people)
    heads = np.tile(np.array([[40.0, 10], [60, 30]])[..., None], 4)
    savemat(root / "mpii/annotations/mpii_gt_val.mat", dict(headboxes_src=heads))
    return root


def narrowed(estimator):
    """The same design with few channels and no download; test_estimators.py runs full widths."""
    backbone = estimator.backbone
    if backbone.type == "ResNet":
        backbone.update(base_channels=4, stem_channels=4, init_cfg=None)
        if "neck" in estimator:
            estimator.neck.in_channels = [width // 16 for width in estimator.neck.in_channels]
        else:
            estimator.head.update(in_channels=estimator.head.in_channels // 16, deconv_out_channels=(8, 8, 8))
    elif backbone.type == "HRNet":
        backbone.init_cfg, estimator.head.in_channels = None, estimator.head.in_channels // 8
        for stage in backbone.extra.values():
            stage.update(num_modules=1, num_blocks=[1] * stage.num_branches)
            stage.num_channels = [width // 8 for width in stage.num_channels]
    else:
        backbone.update(channels=8, depth=2)


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_a_config_trains_and_evaluates(path, data, tmp_path, monkeypatch):
    monkeypatch.setenv("MMPOSE_SEMI_DATA", str(data))
    config = Config.fromfile(path)
    for estimator in (config.model.estimator, *config.model.get("estimators", {}).values()):
        narrowed(estimator)
    config.work_dir, config.model.input_size, config.default_hooks.checkpoint = str(tmp_path), (64, 64), None
    config.train_cfg.max_iters, config.val_dataloader.num_workers = 2, 0
    config.train_dataloader.batch_size = min(config.train_dataloader.batch_size, 4)
    runner = train(config)
    score = "PCK" if "mpii" in path.stem else "coco/AP" if "coco" in path.stem or "wepdtof" in path.stem else "pose/PCK"
    assert scalar(runner, "train/loss") > 0 and scalar(runner, f"val/{runner.model.headline}/{score}") >= 0


def test_the_control_runs_as_many_steps_for_as_many_epochs(data, tmp_path, monkeypatch):
    monkeypatch.setenv("MMPOSE_SEMI_DATA", str(data))
    for method in ("supervised", "dual"):
        config = Config.fromfile(ROOT / f"configs/{method}/{method}_res18_coco-1k.py")
        narrowed(config.model.estimator)
        config.work_dir, config.train_dataloader.batch_size = str(tmp_path), 4
        config.train_dataloader.dataset.labeled_subset.size = 1
        assert build_runner(config).train_loop.max_iters == 70 * 2


def test_the_fisheye_skeleton_pairs_what_its_names_say():
    metainfo = Config.fromfile(ROOT / "configs/_base_/datasets/wepdtof.py").metainfo
    names = [point["name"] for point in metainfo.keypoint_info.values()]
    swaps = [names.index(point["swap"]) for point in metainfo.keypoint_info.values()]
    assert swaps == Skeleton.from_names(names).flip_indices


def test_the_real_coco_mpii_aic_and_cepdof_samples_train(real_data, tmp_path):
    formats = real_data / "formats"
    coco, aic = dict(data_root=str(real_data / "coco-tiny")), dict(data_root=str(formats / "aic"))
    mpii = dict(data_root=str(formats / "mpii"), ann_file="test_mpii.json", data_prefix=dict(img=""))
    cepdof = dict(type="UnlabeledDataset", data_root=str(real_data / "cepdof"), ann_file="annotations")
    for name, streams in [
        ("res18_coco-1k", dict(labeled=coco, unlabeled=dict(cepdof, data_prefix=dict(img="")), truth=None)),
        (
            "hrnet-w32_mpii-aic",
            dict(labeled=mpii, unlabeled=dict(aic, ann_file="test_aic.json", data_prefix=dict(img=""))),
        ),
    ]:
        config = Config.fromfile(ROOT / f"configs/cons/cons_{name}.py")
        narrowed(config.model.estimator)
        config.merge_from_dict(dict(train_dataloader=dict(batch_size=8, dataset=streams), train_cfg=dict(max_iters=3)))
        config.update(work_dir=str(tmp_path), val_cfg=None, val_dataloader=None, val_evaluator=None)
        assert train(config).train_dataloader._present.sum() >= 12


def poses_by_name(path):
    document = json.loads(path.read_text())
    names = {image["id"]: image["file_name"] for image in document["images"]}
    return {names[row["image_id"]]: row["keypoints"] for row in document["annotations"]}


@pytest.mark.parametrize("name", convert_mdss["SOURCES"])
def test_the_converter_gives_the_papers_splits(name, real_data, tmp_path):
    source = convert_mdss["SOURCES"][name]
    convert_mdss["convert"](real_data / "as-published", tmp_path, source, with_images=False)
    for split in ("labeled", "unlabeled", "test"):
        file = f"annotations/{source.prefix}{split}.json"
        converted, expected = poses_by_name(tmp_path / file), poses_by_name(real_data / name / file)
        assert converted.keys() == expected.keys()
        np.testing.assert_allclose([converted[key] for key in expected], list(expected.values()), atol=0.011)
