"""What a config that grew from one of mmpose's own may hold. tools/sweep_configs.py tries them all."""

import copy
import signal
import sys

import numpy as np
import pytest
import torch
from mmengine import Config
from mmengine.hooks import Hook
from mmpose.registry import TRANSFORMS
from support import ROOT, Signal, assert_identical, build_runner, checkpoint_tensors, log_of, ready, tiny_config, train

from mmpose_semi.bundled import configs_folder
from mmpose_semi.data import Skeleton
from mmpose_semi.datasets.figures import NAMES

sys.path.insert(0, str(ROOT / "tools"))
import sweep_configs  # noqa: E402


@TRANSFORMS.register_module(force=True)
class Paint:
    """Fills one channel, with a random value if none is given."""

    def __init__(self, channel, value=None):
        self.channel, self.value = channel, value

    def __call__(self, results):
        results["img"][..., self.channel] = np.random.randint(256) if self.value is None else self.value
        return results


def pipeline(*before, after=()):
    steps = [
        "LoadImage",
        dict(type="GetBBoxCenterScale", padding=1.0),
        *before,
        dict(type="TopdownAffine", input_size=(9, 9)),
    ]
    return [dict(type=step) if isinstance(step, str) else step for step in (*steps, *after, "PackPoseInputs")]


def with_pipeline(method, figures, folder, steps, **options):
    return tiny_config(method, figures, folder, train_dataloader__dataset__labeled__pipeline=steps, **options)


def labeled_view(runner, batch):
    view = runner.model.task.labeled_view(batch.labeled.canvas, batch.labeled.pose)
    return view.images, view.locate(batch.labeled.pose).xy


def test_a_users_transforms_reach_both_streams_and_leave_the_geometry_as_it_is(figures, tmp_path):
    plain = labeled_view(*ready(with_pipeline("cons", figures, tmp_path, pipeline())))
    steps = pipeline(dict(type="Paint", channel=0, value=200), after=[dict(type="Paint", channel=1, value=50)])
    runner, batch = ready(
        with_pipeline("cons", figures, tmp_path, steps, train_dataloader__dataset__unlabeled__pipeline=[])
    )
    images, xy = labeled_view(runner, batch)
    torch.testing.assert_close(xy, plain[1], atol=0.01, rtol=0)
    assert (images[:, 0] - plain[0][:, 0]).abs().mean() < 6
    for view in (images, runner.model.task.plain_view(batch.unlabeled.canvas).images):
        assert view[:, 1:, 24, 16].round().tolist() == [[50, 200]] * 2


def test_half_body_zooms_in_and_a_run_with_stock_steps_resumes_exactly(figures, tmp_path):
    metainfo = Skeleton.from_names(NAMES).metainfo("figures")
    for place, keypoint in metainfo["keypoint_info"].items():
        keypoint["type"] = "upper" if place < 6 else "lower"
    steps = pipeline(
        "RandomFlip", dict(type="RandomHalfBody", prob=1, padding=1), after=[dict(type="Paint", channel=0)]
    )
    settings = dict(train_dataloader__dataset__labeled__metainfo=metainfo)
    whole = labeled_view(*ready(with_pipeline("dual", figures, tmp_path, pipeline(), **settings)))[1]
    half = labeled_view(*ready(config := with_pipeline("dual", figures, tmp_path / "a", steps, **settings)))[1]
    assert half.std(1).mean() > 1.3 * whole.std(1).mean()
    train(config)
    config.work_dir = str(tmp_path / "b")
    (runner := build_runner(config)).register_hook(Signal(2))
    with pytest.raises(SystemExit):
        runner.train()
    config.merge_from_dict({"resume": True, "train_dataloader.num_workers": 1})
    train(config)
    assert_identical(*(checkpoint_tensors(tmp_path / run / "iter_4.pth") for run in "ab"))


def test_combined_data_sets_are_converted_and_the_pipeline_switches_on_time(figures, tmp_path):
    config = with_pipeline("supervised", figures, tmp_path, [], train_dataloader__batch_size=8)
    streams, kept = config.train_dataloader.dataset, [(0, 1), (1, 0)]
    part = dict(streams.labeled, pipeline=[dict(type="KeypointConverter", num_keypoints=10, mapping=kept)])
    metainfo = Skeleton.from_names(NAMES).metainfo("figures")
    parts = [dict(type="RepeatDataset", dataset=part, times=2), part]
    streams.labeled = dict(type="CombinedDataset", metainfo=metainfo, datasets=parts, pipeline=pipeline())
    later = pipeline(after=[dict(type="Paint", channel=2, value=7)])
    config.custom_hooks = [dict(type="mmdet.PipelineSwitchHook", switch_epoch=2, switch_pipeline=later)]
    runner, batch = ready(config)
    assert runner.train_loop.dataloader.sampler.sizes[0] == 15
    assert batch.labeled.pose.weight.tolist() == [[1, 1] + [0] * 8] * 4
    assert (batch.labeled.pose.xy[:, 1, 1] < batch.labeled.pose.xy[:, 0, 1]).all()  # the head is second now
    middle, feeder = runner.model.task.framing.side // 2, runner.train_loop.dataloader
    reds = [next(feeder.read([np.arange(4)], step)).pixels[:, middle, middle, 0] for step in (7, 8)]
    assert [bool((red == 7).all()) for red in reds] == [False, True]  # an epoch is 13 / 4 steps


class Rates(Hook):
    def __init__(self):
        self.seen = []

    def before_train_iter(self, runner, **_):
        self.seen.append(runner.optim_wrapper.get_lr()["lr"][0])


def test_a_schedule_in_epochs_follows_a_run_in_epochs(figures, tmp_path):
    config = tiny_config(
        "cons", figures, tmp_path, steps=None, train_cfg__max_epochs=2, optim_wrapper__optimizer__lr=1.0e-3
    )
    config.param_scheduler = [dict(type="MultiStepLR", milestones=[1], gamma=0.5)]
    (runner := build_runner(config)).register_hook(rates := Rates())
    runner.train()
    assert rates.seen == [1e-3] * 7 + [5e-4] * 7


def with_layer_decay(figures, folder, **options):
    rules = dict(num_layers=2, layer_decay_rate=0.5)
    config = tiny_config("mdss", figures, folder, **options, optim_wrapper__paramwise_cfg=rules)
    config.optim_wrapper.constructor = "LayerDecayOptimWrapperConstructor"
    config.custom_imports.imports.append("mmpose.engine.optim_wrappers.layer_decay_optim_wrapper")
    return config


@pytest.fixture
def layers_by_name(monkeypatch):
    """The tiny network has no ViT's names, so its backbone counts as the first layer."""
    module = "mmpose.engine.optim_wrappers.layer_decay_optim_wrapper"
    monkeypatch.setattr(
        f"{module}.get_num_layer_for_vit", lambda name, layers: 0 if name.startswith("backbone.") else layers - 1
    )


def test_optimiser_rules_see_a_stock_models_names_and_no_teacher(figures, tmp_path, layers_by_name):
    runner = train(with_layer_decay(figures, tmp_path))
    shares = {
        weight: group["lr_scale"] for group in runner.optim_wrapper.optimizer.param_groups for weight in group["params"]
    }
    for net in (runner.model.nets.student1, runner.model.nets.student2):
        assert (shares[net.backbone.conv1.weight], shares[net.head.final_layer.weight]) == (1 / 8, 1)
    plain = train(tiny_config("default", figures, tmp_path, optim_wrapper__paramwise_cfg=dict(norm_decay_mult=0)))
    assert "skipped" not in log_of(plain)


def test_a_checkpoint_whose_groups_went_by_the_whole_methods_names_resumes(
    figures, tmp_path, layers_by_name, monkeypatch
):
    with monkeypatch.context() as as_before:
        as_before.setattr("mmpose_semi.engine.optimizer._resumed_groups", lambda runner: -1)
        train(with_layer_decay(figures, tmp_path, steps=2))
    runner = train(with_layer_decay(figures, tmp_path, resume=True))
    assert runner.iter == 4 and "goes on so" in log_of(runner)


class StopInValidation(Hook):
    batches = 0

    def before_val_iter(self, runner, **_):
        self.batches += 1
        signal.raise_signal(signal.SIGTERM)


def test_sigterm_does_not_wait_for_validation(figures, tmp_path):
    config = tiny_config("cons", figures, tmp_path / "a", train_cfg__val_interval=3, val_dataloader__batch_size=1)
    (runner := build_runner(config)).register_hook(stop := StopInValidation())
    with pytest.raises(SystemExit):
        runner.train()
    assert stop.batches == 1 and (tmp_path / "a/iter_3.pth").exists()
    for folder in "ab":
        train(Config(dict(copy.deepcopy(config.to_dict()), work_dir=str(tmp_path / folder), resume=True)))
    assert_identical(*(checkpoint_tensors(tmp_path / run / "iter_4.pth") for run in "ab"))


def test_an_installed_config_is_inherited_through_a_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("MMPOSE_SEMI_CONFIGS", str(configs_folder()))
    (tmp_path / "own.py").write_text('_base_ = "{{$MMPOSE_SEMI_CONFIGS:}}/default/default_res18_mouse.py"')
    assert Config.fromfile(tmp_path / "own.py").model.type == "Default"


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("td-hm_mobilenetv2_8xb64-210e_coco-256x192", "works"),
        ("simcc_vipnas-mbv3_8xb64-210e_coco-256x192", "works"),
        ("td-hm_shufflenetv2_8xb64-210e_mpii-256x256", "works"),
        ("td-reg_mobilenetv2_rle-pretrained-8xb64-210e_coco-256x192", "refused: model.estimator.head is a RLEHead"),
    ],
)
def test_a_sample_of_mmposes_own_configs(name, outcome):
    assert sweep_configs.outcome(next(sweep_configs.STOCK.rglob(f"{name}.py"))).startswith(outcome)
