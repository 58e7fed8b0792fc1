from dataclasses import replace

import numpy as np
import pytest
import torch
from mmpose.registry import KEYPOINT_CODECS, MODELS
from support import CPU, blank_view, tiny_estimator

from mmpose_semi.codecs import Belief, build_codec
from mmpose_semi.codecs.simcc import SimCCCodec
from mmpose_semi.structures import Pose, Warp
from mmpose_semi.transforms import PCM, RandomWarp

SIZE, FLIP = (96, 128), [0, 2, 1]
MAPS = dict(input_size=SIZE, heatmap_size=(24, 32), sigma=2)
DECODERS = dict(
    msra=dict(MAPS, type="MSRAHeatmap"),
    dark=dict(MAPS, type="MSRAHeatmap", unbiased=True),
    udp=dict(MAPS, type="UDPHeatmap"),
    simcc=dict(type="SimCCLabel", input_size=SIZE, sigma=(4.0, 5.0), normalize=False),
)


def codec_for(name):
    config = tiny_estimator(3, decoder=DECODERS[name])
    if name == "simcc":
        config["head"] = dict(type="RTMCCHead", in_channels=8, out_channels=3, input_size=SIZE)
        loss = dict(type="KLDiscretLoss", beta=10.0, label_softmax=True)
        config["head"].update(in_featuremap_size=(12, 16), loss=loss, decoder=DECODERS[name])
    return build_codec(MODELS.build(config))


def belief_of(codec, pose, view):
    return Belief(codec.encode(view.locate(pose))[0], view, codec)


@pytest.mark.parametrize("name", DECODERS)
def test_targets_equal_mmposes_also_at_and_beyond_the_border(name):
    torch.manual_seed(0)
    pose = Pose(torch.rand(100, 3, 2) * 200 - 40, (torch.rand(100, 3) > 0.2).float())
    targets, weight = codec_for(name).encode(pose)
    assert 0 < weight.sum() < pose.weight.sum()
    stock = KEYPOINT_CODECS.build(DECODERS[name])
    for row in range(100):
        expected = stock.encode(pose.xy[row, None].numpy(), pose.weight[row, None].numpy())
        np.testing.assert_array_equal(weight[row], expected.pop("keypoint_weights")[0])
        for target, wanted in zip(targets, expected.values(), strict=True):
            np.testing.assert_allclose(target[row], wanted.reshape(target[row].shape), atol=1e-5)


@pytest.mark.parametrize(("name", "tolerance"), [("msra", 0.15), ("dark", 0.15), ("udp", 0.15), ("simcc", 0.26)])
def test_a_warped_targets_peak_matches_the_warped_keypoint(name, tolerance):
    torch.manual_seed(0)
    codec = codec_for(name)
    pose = Pose(torch.randint(-3, 4, (32, 3, 2)) * 4.0 + torch.tensor([48, 64]), torch.ones(32, 3))  # on MSRA's cells
    warp = RandomWarp(rotate=180, scale=0.2, mirror=0.5)(32, SIZE, CPU)
    moved, _ = codec.move(codec.encode(pose)[0], warp, torch.tensor(FLIP))
    expected = pose.warped(warp, torch.tensor(FLIP))
    torch.testing.assert_close(codec.decode(moved).xy, expected.xy, atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", DECODERS)
def test_a_perfect_output_has_confidence_one_and_a_flat_one_little(name):
    codec = codec_for(name)
    perfect, _ = codec.encode(Pose(torch.full((1, 3, 2), 40.0), torch.ones(1, 3)))
    assert codec.decode(perfect).weight.min() > 0.98
    assert codec.decode(tuple(output * 0 for output in perfect)).weight.max() < 0.05


@pytest.mark.parametrize("name", DECODERS)
def test_beliefs_agree_across_views_and_weights_follow_the_mirror(name):
    codec, plain = codec_for(name), blank_view(1, SIZE, FLIP)
    mirrored = replace(plain, warp=Warp.scaling(-1, 1, CPU, (96, 0)))
    pose = Pose(torch.tensor([[[40.0, 40], [24, 64], [60, 88]]]), torch.ones(1, 3))
    wrong = Pose(pose.xy + torch.tensor([[0, 0], [16, 0], [0, 0]]), pose.weight)
    student, teacher = belief_of(codec, wrong, mirrored), belief_of(codec, pose, plain)
    only = torch.eye(3)[:, None]
    assert student.loss(teacher, only[1]) > 100 * max(student.loss(teacher, only[0]), student.loss(teacher, only[2]))
    assert student.loss(teacher, torch.zeros(1, 3)) == 0
    assert student.pose_loss(Pose(pose.xy, torch.zeros(1, 3)), per_target=True) == 0


def test_what_the_teacher_did_not_see_can_be_ignored():
    codec, plain = codec_for("udp"), blank_view(1, SIZE, FLIP)
    shifted = replace(plain, warp=Warp.scaling(1, 1, CPU, (-60, 0)))
    pose = Pose(torch.full((1, 3, 2), 20.0), torch.ones(1, 3))
    student, teacher = belief_of(codec, pose, plain), belief_of(codec, pose, shifted)
    assert student.loss(teacher) > 1e-3
    assert student.loss(teacher, seen_only=True) == 0


@pytest.mark.parametrize("mirror", [1, -1])
def test_pcm_chooses_each_of_its_four_pairs_and_the_first_on_a_tie(mirror):
    codec = codec_for("msra")
    view = blank_view(1, SIZE, [1, 0, 3, 2, 4, 5], Warp.scaling(mirror, 1, CPU, (48 - 48 * mirror, 0)))
    columns = dict(  # a keypoint a column; in the last, A agrees with its own snapshot, which must not count
        a=[8, 8, 8, 8, 8, 8], b=[12, 40, 40, 40, 16, 40], old_a=[48, 44, 60, 60, 24, 8], old_b=[80, 80, 12, 64, 32, 80]
    )
    beliefs = {
        name: belief_of(codec, Pose(torch.tensor([[[x, 60.0] for x in xs]]), torch.ones(1, 6)), view)
        for name, xs in columns.items()
    }
    fused = PCM()(*beliefs.values()).outputs[0]
    chosen = [("a", "b"), ("old_a", "b"), ("a", "old_b"), ("old_a", "old_b"), ("a", "b"), ("a", "b")]
    for keypoint, pair in enumerate(chosen):
        channel = keypoint if mirror == 1 else view.flip_indices[keypoint]
        torch.testing.assert_close(fused[0, channel], sum(beliefs[name].outputs[0][0, channel] for name in pair) / 2)


def test_simccs_confidence_is_the_mass_near_its_peak_however_sharp_the_loss_wants_it():
    stock = KEYPOINT_CODECS.build(dict(type="SimCCLabel", input_size=(256, 256), sigma=(5.0, 5.0), normalize=False))
    codec = SimCCCodec(stock, MODELS.build(dict(type="KLDiscretLoss", beta=10.0, label_softmax=True)))
    bins = torch.arange(512.0)

    def confidence(*centres):
        shares = sum((-((bins - centre) ** 2) / (2 * 4.0**2)).exp() for centre in centres) + 1e-12
        return codec.decode((shares.log()[None, None] / 10,) * 2).weight.item()

    assert (confidence(200), confidence(100, 300)) == pytest.approx((1, 0.5), abs=0.01)


@pytest.mark.parametrize("name", DECODERS)
def test_a_keypoint_out_of_sight_has_an_empty_heatmap_that_counts(name):
    targets, weight = codec_for(name).encode(Pose(torch.full((1, 3, 2), 48.0), torch.tensor([[1.0, 0, -1]])))
    assert [bool(target.any()) for target in targets[0][0]] == [True, False, False]
    assert weight.tolist() == [[1, 0, name != "simcc"]]
