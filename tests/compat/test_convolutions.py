import pytest
import torch
from support import finish, start_python

from mmpose_semi.compat.convolutions import unstride_narrow_convolutions

TRAINING = """
import sys, mmpose_semi, support
support.train(support.tiny_config("cons", *sys.argv[1:], steps=6, model__precision="float32"))
"""


def test_a_narrow_network_trains_with_only_avx2(figures, tmp_path):
    finish(start_python("-c", TRAINING, figures, tmp_path, ONEDNN_MAX_CPU_ISA="AVX2"))
    assert (tmp_path / "iter_6.pth").exists()


@pytest.mark.parametrize(("stride", "padding"), [(2, 0), ((3, 2), (1, 2))])
def test_an_unstrided_convolution_gives_the_same(stride, padding):
    convolution, images = torch.nn.Conv2d(4, 8, 1, stride, padding), torch.randn(2, 4, 9, 12)
    expected = convolution(images)
    unstride_narrow_convolutions(convolution)
    assert convolution.stride == (1, 1)
    torch.testing.assert_close(convolution(images), expected)
