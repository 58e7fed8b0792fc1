"""``train --from``. ``test_split.py`` has what becomes of the earlier validation images."""

import numpy as np
import pytest
import torch
from mmengine import Config
from support import edited_copy, prepared

import mmpose_semi
from mmpose_semi.errors import UserError
from mmpose_semi.formats.labels import read_labels


def test_it_starts_from_the_earlier_model_in_a_third_of_the_steps(project, run, tmp_path):
    labels = project / "annotations/unlabeled.json"
    settings = dict(labels=labels, unlabeled=project / "images", val_share=0)
    fresh, going_on = (
        Config.fromfile(prepared(tmp_path / name, **settings, **start).config)
        for name, start in dict(fresh=dict(base=project / "base.py"), on=dict(start_from=run)).items()
    )
    assert going_on.train_cfg.max_iters == fresh.train_cfg.max_iters // 3 and going_on.model.start == 0

    def reverse(document):
        category = document["categories"][0]
        category.update(keypoints=category["keypoints"][::-1], skeleton=[])
        for row in document["annotations"]:
            row["keypoints"] = np.reshape(row["keypoints"], (-1, 3))[::-1].ravel().tolist()

    reordered = dict(labels=edited_copy(labels, tmp_path / "reversed.json", reverse), images=project / "images")
    still = {"optim_wrapper.optimizer.lr": 0.0}
    result = mmpose_semi.train(
        **reordered, work_dir=tmp_path / "w", start_from=run, steps=1, cfg_options=still, unlabeled=project / "images"
    )
    earlier, later = (torch.load(path)["state_dict"] for path in (run / "export/model.pth", result.model.checkpoint))
    assert all(torch.allclose(earlier[name], later[name]) for name in earlier if name.endswith("weight"))
    assert mmpose_semi.load(tmp_path / "w").skeleton.names == mmpose_semi.load(run).skeleton.names

    # Suggestions are in the project's order again, whatever the model's is.
    suggested = read_labels(mmpose_semi.suggest(tmp_path / "w", 1, tmp_path / "next"))
    (expected,) = mmpose_semi.load(tmp_path / "w").predict(suggested.images[0].path)[0].instances
    assert suggested.skeleton.names[-1] == "head"
    np.testing.assert_allclose(suggested.instances[0].xy[::-1], expected.xy.clip(0.1, 95), atol=0.01)


def test_it_keeps_the_earlier_framing(project, run, boxed_run, tmp_path):
    whole, crowd = project / "annotations/labeled.json", project / "annotations/crowd.json"
    with pytest.raises(UserError, match="was trained on whole frames"):
        prepared(tmp_path / "w", labels=crowd, start_from=run)
    with pytest.raises(UserError, match="the earlier model takes boxes"):
        prepared(tmp_path / "w", labels=whole, unlabeled=project / "clip.mp4", start_from=boxed_run)
    assert not prepared(tmp_path / "w", labels=whole, start_from=boxed_run).record().whole_frames
