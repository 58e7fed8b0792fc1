import cv2
import numpy as np
import pytest
import torch
from mmpose.datasets.transforms import GetBBoxCenterScale, TopdownAffine
from support import CPU, blank_view

from mmpose_semi.datasets.instances import Instances
from mmpose_semi.structures import Framing, Pose, Warp
from mmpose_semi.transforms import Augmenter, RandomColor, RandomWarp
from mmpose_semi.transforms.spread import Spread

WILD = dict(rotate=180, scale=0.3, shift=0.1, mirror=0.5)
FLIP = [0, 2, 1]


def test_a_quarter_turn_is_clockwise_on_the_screen():
    warp = Warp.about((10, 20), torch.tensor([2.0]), torch.tensor([90.0]), torch.tensor([False]), torch.zeros(1, 2))
    torch.testing.assert_close(warp(torch.tensor([[[11.0, 20.0]]])), torch.tensor([[[10.0, 22.0]]]))


@pytest.mark.parametrize("seed", range(5))
def test_warps_compose_and_invert(seed):
    torch.manual_seed(seed)
    first, second = (Warp(torch.randn(16, 2, 3) * 0.3 + torch.eye(2, 3) * 2) for _ in range(2))
    xy = torch.randn(16, 7, 2) * 50
    torch.testing.assert_close(first.then(second)(xy), second(first(xy)), atol=1e-3, rtol=1e-4)
    torch.testing.assert_close(first.inverse()(first(xy)), xy, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_keypoint_returns_from_a_mirrored_non_square_view_to_its_place_and_channel(seed):
    torch.manual_seed(seed)
    framing = Framing((48, 64))
    pose = Pose(framing.side / 2 + torch.randint(-12, 12, (16, 3, 2)).float(), torch.rand(16, 3))
    x, y = (torch.arange(framing.side) - pose.xy[..., axis, None] for axis in range(2))
    blobs = (-(y[..., None] ** 2 + x[..., None, :] ** 2) / 8).exp()  # keypoint k glows in colour channel k
    view = Augmenter([dict(type="RandomWarp", **WILD)], framing)(blank_view(16, None, FLIP, images=blobs))
    mirrored = view.warp.determinant < 0
    assert 0 < mirrored.sum() < 16

    located = view.locate(pose)
    mass = view.images / view.images.sum((2, 3), keepdim=True)
    seen = torch.stack([mass.sum(2) @ torch.arange(48.0), mass.sum(3) @ torch.arange(64.0)], -1)
    seen[mirrored] = seen[mirrored][:, FLIP]  # what was left now looks right
    torch.testing.assert_close(located.xy, seen, atol=0.1, rtol=0)
    back = located.warped(view.warp.inverse(), view.flip_indices)
    torch.testing.assert_close(back.xy, pose.xy, atol=1e-3, rtol=0)
    assert torch.equal(back.weight, pose.weight)


def test_resampling_matches_opencv():
    torch.manual_seed(0)
    image, warp = torch.rand(1, 1, 40, 30), RandomWarp(**WILD)(1, (30, 40), CPU)
    expected = cv2.warpAffine(image[0, 0].numpy(), warp.matrix[0].numpy(), (24, 36))
    np.testing.assert_allclose(warp.resample(image, (24, 36))[0, 0], expected, atol=0.03)


@pytest.mark.parametrize("box", [(30, 20, 90, 200), (5, 50, 300, 90)])
def test_the_plain_view_frames_a_box_as_mmpose_does(box):
    point = np.array([[[61.0, 77.0]]], np.float32)
    sample = dict(img=np.zeros((9, 9, 3), np.uint8), bbox=np.array([box], np.float32), keypoints=point)
    expected = TopdownAffine((96, 128))(GetBBoxCenterScale(1.25)(sample))["transformed_keypoints"]
    left, top, right, bottom = box
    instances = Instances.unlabeled([""], [((left + right) / 2, (top + bottom) / 2, right - left, bottom - top, 0)])
    framing = Framing((96, 128))
    warp = Warp(torch.tensor(instances.to_canvas(framing, 1.25)).float()).then(framing.plain(CPU))
    np.testing.assert_allclose(warp(torch.tensor(point)), expected, atol=1e-3)


def test_a_rotated_box_is_set_upright():
    framing = Framing((48, 64))
    warp = Warp(torch.tensor(Instances.unlabeled([""], [(100, 100, 30, 64, 90)]).to_canvas(framing, 1)).float())
    top_of_the_box = torch.tensor([[[132.0, 100.0]]])  # turned clockwise, it lies to the right
    torch.testing.assert_close(warp.then(framing.plain(CPU))(top_of_the_box), torch.tensor([[[24.0, 0.0]]]))


def test_spreads_follow_the_papers_and_mmpose():
    torch.manual_seed(0)
    clipped = Spread(limit=30, std=30).draw(20000, CPU)
    assert (clipped.abs() == 30).float().mean() == pytest.approx(0.317, abs=0.01)
    truncated = Spread(limit=1, std=1, truncated=True, prob=0.6).draw(20000, CPU)
    assert (truncated == 0).float().mean() == pytest.approx(0.4, abs=0.01)
    assert truncated[truncated != 0].std() == pytest.approx(0.5396, abs=0.01)


def test_colour_changes_have_their_analytic_effect():
    view = blank_view(1, None, FLIP, images=torch.tensor([200.0, 50, 50]).view(1, 3, 1, 1))
    for change, expected in [
        (dict(hue=dict(offset=120)), [50.0, 200, 50]),
        (dict(saturation=dict(offset=-1)), [100.0, 100, 100]),
        (dict(contrast=dict(offset=-0.5), brightness=dict(offset=0.2)), [201.0, 126, 126]),
    ]:
        torch.testing.assert_close(RandomColor(**change)(view).images.flatten(), torch.tensor(expected))
