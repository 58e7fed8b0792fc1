import math

import pytest
import torch
from mmpose.registry import HOOKS, MODELS, TRANSFORMS
from support import blank_view, tiny_estimator
from torch.nn.utils import parameters_to_vector

from mmpose_semi.engine.schedule import RunLengthLR
from mmpose_semi.models import GaussianRamp, ParameterAdversarialLoss, PreActHourglass, UncertaintyPseudoLabelHead
from mmpose_semi.structures import Pose
from mmpose_semi.transforms import SSCO, CutMix, Cutout, JointCutout, Neighbour


def test_the_components_are_registered_with_mmpose():
    assert "DualTeacherHook" in HOOKS
    assert all(name in MODELS for name in ("UncertaintyPseudoLabelHead", "ParameterAdversarialLoss", "GaussianRamp"))
    assert all(name in TRANSFORMS for name in ("SSCO", "PCM", "JointCutout"))


@pytest.mark.parametrize("conv_only", [False, True])
def test_the_adversarial_loss_is_the_cosine_of_all_layers_and_has_its_gradient(conv_only):
    torch.manual_seed(0)
    first, second = MODELS.build(tiny_estimator()), MODELS.build(tiny_estimator())
    chosen = [[p for p in net.parameters() if p.ndim == 4 or not conv_only] for net in (first, second)]
    direct = torch.cosine_similarity(*map(parameters_to_vector, chosen), dim=0)
    loss = ParameterAdversarialLoss(conv_only)(first, second)
    torch.testing.assert_close(loss, direct)
    torch.testing.assert_close(*(torch.autograd.grad(3 * value, chosen[0] + chosen[1]) for value in (loss, direct)))
    first.head.final_layer.weight.data += 1
    assert abs(ParameterAdversarialLoss(conv_only)(first, second) - loss) > 1e-4


@pytest.mark.parametrize("occluder", [JointCutout, SSCO])
def test_an_occluder_covers_a_keypoint_low_in_a_tall_crop(occluder):
    torch.manual_seed(0)
    images = torch.arange(1.0, 17).view(16, 1, 1, 1).expand(16, 3, 256, 192)
    pose = Pose(torch.tensor([20.0, 240]).expand(16, 1, 2), torch.ones(16, 1))
    changed = occluder(jitter=0)(blank_view(16, None, [0], images=images), pose).images != images
    assert changed[:, :, 240, 20].sum() >= (48 if occluder is JointCutout else 36)  # a donor can be the recipient
    assert not changed[:, :, :221].any() and not changed[:, :, :, 39:].any()


def test_ssco_pastes_the_patch_about_the_donors_keypoint():
    torch.manual_seed(1)
    xy = torch.randint(40, 150, (8, 1, 2))
    images = torch.zeros(8, 3, 256, 192)
    for row, (x, y) in enumerate(xy[:, 0]):  # each pixel holds its offset from the keypoint, and its image
        images[row, 0], images[row, 1], images[row, 2] = torch.arange(192) - x, torch.arange(256)[:, None] - y, row
    pasted = SSCO(jitter=0)(blank_view(8, None, [0], images=images), Pose(xy.float(), torch.ones(8, 1))).images
    assert torch.equal(pasted[:, :2], images[:, :2])
    areas = (pasted[:, 2] != images[:, 2]).sum((1, 2))
    assert areas.any() and all(area == 0 or 20**2 <= area <= 38**2 for area in areas)


def test_occluder_sizes_follow_the_input_and_cutmix_takes_the_same_place():
    torch.manual_seed(0)
    pose = Pose(torch.full((1, 1, 2), 30.0), torch.ones(1, 1))
    hidden = JointCutout(1, (16, 17), 0)(blank_view(1, (96, 128), [0]), pose).images
    assert (hidden[0, 0] == 100).sum() == 16 * 16
    assert (Cutout()(blank_view(50, (192, 256), [0])).images[:, 0, 220:] == 100).any()
    images = torch.arange(6.0).view(6, 1, 1, 1) + 10 * torch.arange(64.0).expand(6, 3, 64, 64)
    mixed = CutMix()(blank_view(6, None, [0], images=images)).images
    assert torch.equal(mixed // 10, images // 10) and not torch.equal(mixed, images)


def record(bank, uncertainty, confidence=None):
    count = len(uncertainty)
    confidence = torch.ones(count) if confidence is None else torch.tensor(confidence)
    values = torch.tensor(uncertainty, dtype=torch.float32).view(count, 1, -1).expand(count, 1, 4)
    bank.update(torch.arange(count), torch.zeros(count, 1, 2, 2), confidence.view(-1, 1, 1).expand(-1, 1, 2), values)
    return bank.accepted[:count, 0].int().tolist()


def new_bank(**options):
    bank = UncertaintyPseudoLabelHead(**options)
    bank.allocate(4, 1)
    return bank


def test_smoothing_weighs_the_last_three_raw_values():
    bank = new_bank()
    for value, expected in [(4, 4), (0, 0.8), (4, 2.8), (0, 1.2)]:
        assert record(bank, [value]) == [[int(expected <= 3)] * 2]
        torch.testing.assert_close(bank.smoothed(torch.tensor([0])), torch.full((1, 1, 4), float(expected)))


def test_the_three_uncertainties():
    plain = torch.tensor([[0.0, 0], [3, 4]]).view(1, 1, 2, 2)
    augmented = torch.tensor([[[0.0, 0], [3, 0], [6, 0]], [[3, 2], [3, 2], [3, 2]]]).view(1, 1, 2, 3, 2)
    assert UncertaintyPseudoLabelHead.measure(plain, augmented).flatten().tolist() == [4, 0, 2, 5]


def test_selection_by_uncertainty_confidence_both_and_top_k():
    assert record(new_bank(), [[3, 3, 3, 3], [4, 0, 0, 0], [0, 0, 4, 0], [0, 0, 0, 4]]) == [
        [1, 1],
        [0, 1],
        [0, 0],
        [0, 0],
    ]
    for options, expected in [
        (dict(), [1, 1, 1, 0]),
        (dict(select="confidence", confidence_quantile=0.75), [0, 1, 0, 1]),
        (dict(select="both", confidence_quantile=0.75), [0, 1, 0, 0]),
        (dict(top_k=2), [1, 0, 1, 0]),
        (dict(top_k=1.0), [1, 1, 1, 0]),
    ]:
        assert [row[0] for row in record(new_bank(**options), [0, 2, 1, 9], [0.1, 0.8, 0.2, 0.9])] == expected


def test_nothing_accumulates_in_the_bank():
    bank = new_bank()
    record(bank, [0, 0, 0, 0])
    record(bank, [0])
    assert bank(torch.arange(4), teacher=0).weight.flatten().tolist() == [1, 0, 0, 0]


def test_ramps():
    progress = torch.tensor([0, 0.05, 0.1, 1])
    expected = torch.tensor([math.exp(-5), math.exp(-1.25), 1, 1])
    torch.testing.assert_close(GaussianRamp(20, 0.1)(progress), 20 * expected)
    torch.testing.assert_close(GaussianRamp(20, 0.1, falling=True)(progress), 20 * (1 - expected))


@pytest.mark.parametrize(("keypoints", "parameters"), [(9, 9_705_371), (2, 9_696_390)])
def test_the_hourglass_has_the_papers_size(keypoints, parameters):
    assert sum(parameter.numel() for parameter in PreActHourglass(keypoints).parameters()) == parameters


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ({}, [1, (1 + math.sqrt(0.5)) / 2, 0.5, (1 - math.sqrt(0.5)) / 2]),
        (dict(drops=(0.5, 0.7)), [1, 1, 0.1, 0.01]),
        (dict(cooldown=0.5), [1, 1, 0.8, 0.4]),
    ],
)
def test_the_learning_rate_follows_the_share_of_the_run(shape, expected):
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)
    schedule, rates = RunLengthLR(optimizer, warmup=0.2, end=10, by_epoch=False, **shape), []
    for _ in range(10):
        rates.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        schedule.step()
    assert rates[0] == 0.5 and rates[2::2] == pytest.approx(expected)


def test_a_neighbour_is_pasted_beside_a_subject_and_never_over_it():
    images = torch.stack([torch.full((3, 64, 64), 50.0), torch.full((3, 64, 64), 250.0)])
    pose = Pose(torch.tensor([[32.0, 20], [32, 44]]).expand(2, 2, 2), torch.ones(2, 2))
    for seed in range(20):
        torch.manual_seed(seed)
        pasted = Neighbour(prob=1, distance=(0.25, 0.4))(blank_view(2, (64, 64), [0, 1], images=images), pose).images
        assert torch.equal(pasted[..., 21:44, 31:34], images[..., 21:44, 31:34])
        assert 0.02 < (pasted[0] > 200).float().mean() < 0.2
