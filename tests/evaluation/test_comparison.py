import math
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from mmpose_semi.data import Frame, Instance, Scoring
from mmpose_semi.evaluation import Comparison, Matched


def pictures(errors):
    frame = Frame(Path(), instances=[Instance(np.array([[0, 0, 2]]))])
    return [Matched(frame, [Instance(np.array([[error, 0.0, 2]]))], Scoring()) for error in errors]


def test_it_says_plainly_what_its_interval_shows():
    steady, worse, mixed = pictures([2] * 20), pictures([3, 5] * 10), pictures([1, 3] * 10)
    gain = Comparison.of(steady, worse)
    assert (gain.error, gain.control_error) == (2, 4) and 1.4 < gain.interval[0] < 2 < gain.interval[1] < 2.6
    assert "helped" in str(gain) and "hurt" in str(Comparison.of(worse, steady))
    assert "no clear difference" in str(Comparison.of(steady, mixed))


@pytest.mark.parametrize("images", [1, 2, 5])
def test_too_few_images_give_no_verdict_and_no_interval(images):
    result = Comparison.of(pictures([1] * images), pictures([9] * images))
    assert "too few" in str(result) and "interval" not in str(result) and result.interval == (-math.inf, math.inf)


@pytest.mark.parametrize("images", [6, 7, 8])
def test_equal_models_get_a_verdict_at_most_once_in_twenty(images):
    """Between equal models, each way to deal out an image's two errors is as likely as any other."""
    pairs, verdicts = np.random.default_rng(images).lognormal(0, 1, (images, 2)), []
    for sides in product((0, 1), repeat=images):
        ours, theirs = (pictures(pairs[range(images), side]) for side in (np.array(sides), 1 - np.array(sides)))
        verdicts.append("no clear difference" not in Comparison.of(ours, theirs).verdict)
    assert 0.03 < np.mean(verdicts) <= 0.05
