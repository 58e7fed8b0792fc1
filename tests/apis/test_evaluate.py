import json
import runpy
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import command, edited_copy, images_of, options, read_json

import mmpose_semi
from mmpose_semi.data import Skeleton
from mmpose_semi.errors import UserError
from mmpose_semi.formats.images import read_image, write_image
from mmpose_semi.formats.labels import read_labels
from mmpose_semi.formats.suggestions import write_suggestions


def test_it_scores_what_predict_writes(project, boxed_run, tmp_path, capsys):
    labels = project / "annotations/unlabeled.json"
    boxed = edited_copy(
        labels, tmp_path / "boxed.json", lambda d: [a.update(bbox=[9, 5, 70, 88]) for a in d["annotations"]]
    )
    mmpose_semi.predict(boxed_run, boxed, tmp_path / "out.json", images=project / "images")
    found, truth = (
        np.reshape([row["keypoints"] for row in rows], (13, 10, 3))
        for rows in (read_json(tmp_path / "out.json"), read_json(labels)["annotations"])
    )
    errors = np.linalg.norm((found - truth)[..., :2], axis=-1)

    assert command("evaluate", boxed_run, "--labels", boxed, "--images", project / "images", "--json") == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["error"], result["instances"], result["missed"]) == (pytest.approx(errors.mean(), abs=1e-3), 13, 0)
    assert [row["error"] for row in result["keypoints"].values()] == pytest.approx(errors.mean(0), abs=1e-3)
    assert [row["error"] for row in result["images"].values()] == pytest.approx(errors.mean(1), abs=1e-3)
    assert list(result["videos"]) == [str(project / "images")] and result["trained_on"] == result["in_pool"] == 0


def test_any_format_and_keypoint_order_give_the_same(project, run, tmp_path):
    labels = read_labels(project / "annotations/labeled.json")
    reordered = labels.in_order_of(Skeleton.from_names(labels.skeleton.names[::-1]), "", "")
    frames = [image.with_pixels(read_image(image.path)) for image in reordered.images]
    table = write_suggestions(frames, replace(reordered, format="deeplabcut", schema={}), tmp_path).with_name(
        "machinelabels.csv"
    )
    first, second = (mmpose_semi.evaluate(run, path).overall for path in (project / "annotations/labeled.json", table))
    assert (first.error, first.pck) == pytest.approx((second.error, second.pck))
    table.write_text(table.read_text().replace("pelvis", "tail"))
    with pytest.raises(UserError, match="tail.* differ from those of"):
        mmpose_semi.evaluate(run, table)


def test_a_subject_that_the_model_cannot_find_is_missed(project, run):
    result = mmpose_semi.evaluate(run, project / "annotations/crowd.json")
    assert (result.overall.instances, result.overall.missed) == (7, 1) and "the others are missed" in str(result)


def test_it_says_which_images_were_trained_on(project, run, tmp_path):
    trained, export = len(images_of(run, "labeled")), shutil.copytree(run / "export", tmp_path / "model")
    for model in (run, export):
        result = mmpose_semi.evaluate(model, project / "annotations/val.json")
        assert (result.trained_on, result.in_pool) == (trained, 0) and f"trained on {trained} of these 6" in str(result)
        assert mmpose_semi.evaluate(model, project / "annotations/labeled.json").in_pool == 5
    for number in range(1, 7):  # saved again, with loss
        write_image(tmp_path / f"again/val_{number}.jpg", read_image(project / f"images/val_{number}.jpg"))
    assert mmpose_semi.evaluate(run, project / "annotations/val.json", images=tmp_path / "again").trained_on == trained


@pytest.mark.parametrize("split", ["val", "paper_test"])
def test_it_agrees_with_the_independent_scorer(split, project, real_data, tmp_path):
    if not (scorer := real_data.parent / "tools/score.py").exists():
        pytest.skip("the independent scorer is not beside the data")
    truth, images = read_json(real_data / f"flic/annotations/{split}.json"), real_data / "flic/images"
    truth["images"] = truth["images"][:60]
    truth["annotations"] = [
        row for row in truth["annotations"] if row["image_id"] in {one["id"] for one in truth["images"]}
    ]
    (labels := tmp_path / "labels.json").write_text(json.dumps(truth))
    mmpose_semi.train(**options(project, labels=labels), work_dir=tmp_path / "w", images=images)
    mmpose_semi.predict(tmp_path / "w", labels, tmp_path / "out.json", images=images)
    expected = runpy.run_path(str(scorer))["score"](truth, read_json(tmp_path / "out.json"))
    found = mmpose_semi.evaluate(tmp_path / "w", labels, images=images).overall
    assert (found.error, found.pck) == pytest.approx((expected["error"], expected["pck"]), abs=1e-3)
