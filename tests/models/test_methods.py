import copy
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from mmengine.optim import OptimWrapper
from mmpose.registry import MODELS
from support import (
    ACCEPT_ALL,
    METHODS,
    build_runner,
    edited_copy,
    log_of,
    ready,
    scalar,
    tiny_config,
    tiny_estimator,
    train,
)

from mmpose_semi.data.skeleton import Skeleton
from mmpose_semi.datasets.figures import NAMES
from mmpose_semi.engine import DualTeacherHook
from mmpose_semi.engine.watchdog import Watchdog
from mmpose_semi.errors import UserError

HEADLINES = dict(cons="student", dual="a", mdss="teacher1", sspcm="c", multiaugs="a")
EHA = dict(model__ema_teacher=True, model__student_view=[dict(type="RandomWarp", rotate=60, mirror=0.5)])
VARIANTS = [(name, {}) for name in METHODS[1:]] + [
    ("cons", EHA),
    ("mean_teacher", dict(train_dataloader__batch_size=8)),
    ("mean_teacher", dict(model__min_confidence=None)),
    ("mdss", dict(model__harder=None)),
    ("multiaugs", dict(model__single=True, model__paths=["JC", "JO", "JOCO", "JCCM"])),
    ("mdss", dict(model__views=2, model__cross_view=True)),
]


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_the_unlabelled_terms_alone_reach_every_student_and_no_teacher(name, options, figures, tmp_path):
    runner, batch = ready(tiny_config(name, figures, tmp_path, **ACCEPT_ALL.get(name, {}) | options))
    method = runner.model
    method.progress.fill_(0.5)
    method.refresh(0, None)
    for terms in method.losses(batch):
        if unlabeled := [term for key, term in terms.items() if key.startswith("unlabeled")]:
            sum(unlabeled).backward()
    for net_name, net in method.nets.items():
        if net_name in method.students:
            assert net.backbone.conv1.weight.grad.abs().sum() > 0
        else:
            assert all(parameter.grad is None for parameter in net.parameters())


@pytest.mark.parametrize("name", METHODS)
def test_a_run_logs_its_terms_its_pseudo_labels_and_each_networks_score(name, figures, tmp_path):
    runner = train(tiny_config(name, figures, tmp_path, **ACCEPT_ALL.get(name, {})))
    method, log = runner.model, log_of(runner)
    assert method.headline == HEADLINES.get(name, "teacher")
    assert scalar(runner, "val/pose/error") == scalar(runner, f"val/{method.headline}/pose/error")
    assert all(f" {net}/pose/PCK:" in log for net in [*method.students, *method.teachers])
    assert all(f"loss_labeled_{net}:" in log for net in method.students)
    if name != "supervised":
        assert all(f"loss_unlabeled_{net}:" in log for net in method.students)
        assert scalar(runner, "train/accepted") > 0 and scalar(runner, "train/pseudo_error") > 0
    assert (tmp_path / "last_checkpoint").read_text() == str(tmp_path / "iter_4.pth")
    saved = torch.load(tmp_path / "iter_4.pth", weights_only=True)
    assert all(isinstance(value, torch.Tensor) for value in saved["state_dict"].values())


@pytest.mark.parametrize(
    ("name", "options", "with_backward", "forward_only"),
    [
        ("supervised", {}, 1, 0),
        ("cons", EHA, 1, 1),
        ("mean_teacher", {}, 2, 1),
        ("mean_teacher", dict(train_dataloader__batch_size=8), 1, 1),
        ("mean_teacher", dict(model__min_confidence=None), 2, 2),
        ("mdss", dict(model__views=2), 4, 4),
        ("cons", {}, 2, 1),
        ("dual", {}, 4, 2),
        ("sspcm", {}, 6, 4),
        ("multiaugs", {}, 6, 2),
    ],
)
def test_each_method_runs_the_passes_of_its_paper(name, options, with_backward, forward_only, figures, tmp_path):
    runner, batch = ready(tiny_config(name, figures, tmp_path, **options))
    passes = []
    for net in runner.model.nets.values():
        net.head.register_forward_hook(lambda module, inputs, output: passes.append(output.requires_grad))
    runner.model.phase = "corrected"
    runner.model.backward_step(batch, torch.ones(()))
    assert (passes.count(True), passes.count(False)) == (with_backward, forward_only)


@pytest.mark.parametrize("name", ["supervised", "mean_teacher", "mdss", "default"])
def test_all_teachers_follow_one_rule_also_after_a_resume(name, figures, tmp_path):
    config = tiny_config(name, figures, tmp_path, steps=3, default_hooks__checkpoint__interval=1)
    train(config)
    before = torch.load(tmp_path / "iter_2.pth")["state_dict"]
    config.update(resume=True, load_from=str(tmp_path / "iter_2.pth"))
    method = train(config).model
    after, decay = method.state_dict(), 3 / 12
    assert DualTeacherHook().decay(2) == decay and DualTeacherHook().decay(10**6) == 0.999
    for teacher, student in method.teachers.items():
        for key in ("head.final_layer.weight", "backbone.bn1.running_var"):
            own, source = f"nets.{teacher}.{key}", f"nets.{student}.{key}"
            torch.testing.assert_close(after[own], decay * before[own] + (1 - decay) * after[source])
            assert not torch.equal(after[own], before[own])


def test_after_50_steps_the_teacher_predicts_about_as_well_as_its_student(figures, tmp_path):
    runner = train(tiny_config("supervised", figures, tmp_path, steps=50))
    assert runner.model.nets.teacher.backbone.bn1.running_mean.abs().sum() > 0
    assert scalar(runner, "val/teacher/pose/error") == pytest.approx(scalar(runner, "val/student/pose/error"), rel=0.15)


def test_a_target_neither_uses_nor_changes_the_teachers_running_statistics(figures, tmp_path):
    runner, batch = ready(tiny_config("mean_teacher", figures, tmp_path))
    method, layer = runner.model, runner.model.nets.teacher.backbone.bn1
    view = method.mixed_view(batch)
    layer.running_var.fill_(1e-9)
    assert torch.equal(method.target("teacher", view).outputs[0], method.believe("student", view).outputs[0])
    assert (layer.running_var == 1e-9).all() and not layer.training and layer.track_running_stats


@pytest.mark.parametrize(("batch_size", "is_apart"), [(2, False), (4, True), (6, True), (8, False)])
def test_mean_teacher_keeps_the_pool_out_of_a_small_batchs_statistics(batch_size, is_apart, figures, tmp_path):
    runner, batch = ready(tiny_config("mean_teacher", figures, tmp_path, train_dataloader__batch_size=batch_size))
    method, alone = runner.model, copy.deepcopy(runner.model)
    torch.manual_seed(0)
    method.backward_step(batch, torch.ones(()))
    torch.manual_seed(0)
    list(alone.labeled_losses(batch.labeled))
    layer, expected = method.nets.student.backbone.bn1, alone.nets.student.backbone.bn1
    assert torch.equal(layer.running_var, expected.running_var) == is_apart
    assert layer.training and layer.track_running_stats and layer.num_batches_tracked == 1


def test_the_teacher_hook_works_on_any_model():
    model = torch.nn.ModuleDict(dict(fast=torch.nn.BatchNorm1d(2), slow=torch.nn.BatchNorm1d(2)))
    runner = SimpleNamespace(model=model, iter=0, optim_wrapper=OptimWrapper(torch.optim.SGD(model.parameters(), 1)))
    model.fast.running_mean += 10
    DualTeacherHook(pairs=dict(slow="fast")).after_train_iter(runner, 0)
    assert model.slow.running_mean.tolist() == [9, 9]


def test_the_default_recipe_accepts_only_agreement_and_ends_on_the_labels(figures, tmp_path):
    def accepted(**options):
        runner, batch = ready(tiny_config("default", figures, tmp_path, steps=10, model__min_confidence=-1, **options))
        shares = []
        for step in range(10):
            runner.model.refresh(step, None)
            total, count = runner.model.backward_step(batch, torch.ones(()))[1].get("accepted", (-1, 1))
            shares.append(float(total / count))
        return shares

    assert accepted(model__max_disagreement=1e9) == [-1] * 2 + [1] * 6 + [-1] * 2
    assert accepted(model__max_disagreement=0)[2:8] == [0] * 6


def test_a_short_default_run_weighs_its_pseudo_labels_less(figures, tmp_path):
    losses = []
    for steps in (400, 1600, 5000):
        runner, batch = ready(tiny_config("default", figures, tmp_path, steps=steps, **ACCEPT_ALL["default"]))
        runner.model.refresh(0, None)
        torch.manual_seed(0)
        losses.append(runner.model.backward_step(batch, torch.ones(()))[0]["unlabeled_student"].item())
    assert losses[1] > 0 and losses == pytest.approx([losses[1] / 4, losses[1], losses[1]])


def test_sspcm_trains_through_two_epochs_with_a_smaller_c(figures, tmp_path):
    config = tiny_config("sspcm", figures, tmp_path, steps=14, model__snapshot_interval="epoch")
    config.model.update(estimator=tiny_estimator(width=8), estimators=dict(c=tiny_estimator()), min_confidence=-1)
    config.default_hooks.checkpoint.interval = 7
    runner = train(config)
    epoch_end = torch.load(tmp_path / "iter_7.pth")["state_dict"]["nets.a.backbone.conv1.weight"]
    assert torch.equal(runner.model.nets.earlier_a.backbone.conv1.weight, epoch_end)
    assert not torch.equal(runner.model.nets.a.backbone.conv1.weight, epoch_end)
    assert scalar(runner, "train/loss_unlabeled_c") > 0


def test_each_mdss_student_learns_from_the_other_teacher(figures, tmp_path):
    runner, batch = ready(tiny_config("mdss", figures, tmp_path))

    def pose_losses():
        torch.manual_seed(0)
        terms, _ = runner.model.backward_step(batch, torch.ones(()))
        return terms["labeled_student1"], terms["labeled_student2"]

    before = pose_losses()
    runner.model.bank.xy.fill_(runner.model.task.framing.side / 2)
    runner.model.bank.accepted[..., 1] = True
    after = pose_losses()
    assert after[0] != before[0] and after[1] == before[1]


def test_the_pseudo_label_error_is_in_image_pixels(figures, tmp_path):
    runner, batch = ready(tiny_config("cons", figures, tmp_path))
    task, ids = runner.model.task, batch.unlabeled.ids
    truth = task._labels[ids + 5]
    one_image_pixel = 32 * task.framing.density / 95  # mmpose cuts the box to the last pixel
    total, count = task.error(ids, type(truth)(truth.xy + torch.tensor([3, 4]) * one_image_pixel, truth.weight))
    assert total / count == pytest.approx(5, abs=1e-3) and not batch.unlabeled.pose.weight.any()


def test_accepting_nothing_is_finite_and_names_the_setting(figures, tmp_path):
    runner = train(tiny_config("sspcm", figures, tmp_path, model__min_confidence=9, optim_wrapper__optimizer__lr=1e-9))
    assert scalar(runner, "train/accepted") == scalar(runner, "train/loss_unlabeled_c") == 0
    assert "loosen model.min_confidence" in log_of(runner)
    assert "collapsed" in log_of(runner) and "model.unlabeled_weight" in log_of(runner)


def test_a_nan_names_its_term_and_keeps_the_last_good_checkpoint(figures, tmp_path):
    runner = build_runner(tiny_config("dual", figures, tmp_path, steps=6, default_hooks__checkpoint__interval=2))
    runner.model._unlabeled_weight = lambda progress: float("nan") if progress > 0.4 else 1.0
    with pytest.raises(FloatingPointError, match="loss_unlabeled_a is nan at step 4"):
        runner.train()
    assert [path.name for path in tmp_path.glob("*.pth")] == ["iter_2.pth"]


def plain_checkpoint(path, **options):
    estimator = MODELS.build(tiny_estimator(**options))
    torch.save({"state_dict": estimator.state_dict()}, path)
    return estimator.backbone.conv1.weight


def test_a_plain_checkpoint_starts_every_network_and_twins_still_diverge(figures, tmp_path):
    weight = plain_checkpoint(tmp_path / "plain.pth")
    config = tiny_config("mdss", figures, tmp_path, load_from=str(tmp_path / "plain.pth"))
    runner = build_runner(config)
    runner.load_or_resume()
    assert all(torch.equal(net.backbone.conv1.weight, weight) for net in runner.model.nets.values())
    nets = train(config).model.nets
    first, second = nets.teacher1.backbone.conv1.weight, nets.teacher2.backbone.conv1.weight
    assert 0 < (first - second).norm() < 0.2 * weight.norm() and (first - weight).norm() < 0.2 * weight.norm()


def test_each_network_can_start_from_its_own_checkpoint(figures, tmp_path):
    shared, own = plain_checkpoint(tmp_path / "shared.pth"), plain_checkpoint(tmp_path / "own.pth", width=8)
    config = tiny_config("sspcm", figures, tmp_path, load_from=str(tmp_path / "shared.pth"))
    config.model.estimators, config.optim_wrapper.optimizer.lr = dict(c=tiny_estimator(width=8)), 0
    with pytest.raises(UserError, match="model.init_from.c"):
        train(config)
    config.model.init_from = dict(c=str(tmp_path / "own.pth"))
    nets = train(config).model.nets
    assert torch.equal(nets.a.backbone.conv1.weight, shared) and torch.equal(nets.c.backbone.conv1.weight, own)


def test_amp_works_on_a_cpu(figures, tmp_path):
    config = tiny_config("cons", figures, tmp_path, optim_wrapper__type="AmpOptimWrapper")
    config.optim_wrapper.loss_scale = "dynamic"
    assert scalar(train(config), "train/loss") > 0


def test_mismatches_fail_before_the_first_step(figures, tmp_path):
    def edited(name, edit):
        return edited_copy(figures / "annotations/labeled.json", tmp_path / f"{name}.json", edit)

    metainfo = Skeleton.from_names(NAMES).metainfo("figures")
    unswapped, reordered = copy.deepcopy(metainfo), Skeleton.from_names(NAMES[::-1]).metainfo("figures")
    for keypoint in unswapped["keypoint_info"].values():
        keypoint["swap"] = ""
    empty = edited("empty", lambda document: document.update(annotations=[]))
    other = edited("other", lambda document: document["categories"][0]["keypoints"].reverse())
    for options, cause in [
        (dict(model__estimator__head__out_channels=17), "mismatched head size.*out_channels=10"),
        (dict(val_dataloader__dataset__ann_file=other), "mismatched skeletons: val_dataloader"),
        (dict(train_dataloader__dataset__labeled__metainfo=reordered), "mismatched skeletons.*orders"),
        (dict(train_dataloader__dataset__labeled__type="CocoDataset"), "has 10 keypoints an instance.*17"),
        (
            dict(train_dataloader__dataset__labeled__metainfo=unswapped, train_dataloader__dataset__truth=None),
            "flip pairs",
        ),
        (dict(train_dataloader__dataset__labeled__ann_file=empty), "the labelled stream is empty"),
        (dict(train_dataloader__dataset__unlabeled__ann_file=empty), "the unlabelled stream is empty"),
        (dict(train_dataloader__batch_size=1), "counts both streams"),
        (dict(param_scheduler=[dict(type="MultiStepLR", milestones=[3])]), "counts epochs"),
    ]:
        with pytest.raises(UserError, match=cause):
            train(tiny_config("dual", figures, tmp_path, **options))
    assert not list(tmp_path.glob("*.pth"))


def test_multiaugs_uses_or_refuses_each_setting(figures, tmp_path):
    runner, batch = ready(tiny_config("multiaugs", figures, tmp_path, model__single=True, model__min_confidence=99))
    assert runner.model.backward_step(batch, torch.ones(()))[0]["unlabeled_a"] == 0
    with pytest.raises(UserError, match="model.paths"):
        ready(tiny_config("multiaugs", figures, tmp_path, model__occlusion=dict(type="SSCO")))


@pytest.mark.parametrize(
    ("peaks", "errors", "warns"),
    [
        ([0.1, *[0.7] * 9, 0.3, 0.7], [20, 9, 12, 8, 10, 8], False),
        (np.linspace(0.7, 0.3, 30), [], True),
        ([], [20, 9, 11, 12, 14, 17], True),
    ],
)
def test_a_teacher_that_gets_worse_is_named_once(peaks, errors, warns, monkeypatch):
    said, watchdog = [], Watchdog(SimpleNamespace(acceptance_setting="", uses_unlabeled=True), 1000)
    monkeypatch.setattr("mmpose_semi.engine.watchdog.warn", lambda fact, *_: said.append(fact))
    for step, peak in enumerate(peaks):
        watchdog.watch(range(step, step + 1), dict(accepted=1, confidence=peak))
    for step, error in enumerate(errors):
        watchdog.watch_scores(step, {"pose/error": error})
    assert ["getting worse" in fact for fact in said] == [True] * warns
