import shutil

import numpy as np
import pandas as pd
import pytest
from format_samples import make_video
from mmpose.apis import inference_topdown, init_model
from support import contents, read_json

import mmpose_semi
from mmpose_semi.errors import UserError
from mmpose_semi.formats.images import read_image
from mmpose_semi.formats.video import video_info


def test_predict_writes_each_format_with_mmposes_keypoints(project, run, tmp_path):
    boxes = project / "annotations/val.json"
    mmpose_semi.predict(run, boxes, tmp_path / "a.json", precision="float32", uncertainty=True)
    results, exported = read_json(tmp_path / "a.json"), run / "export"
    assert [row["image_id"] for row in results] == [1, 2, 3, 4, 5, 6] and min(results[0]["uncertainty"]) >= 0
    model = init_model(str(exported / "config.py"), str(exported / "model.pth"), "cpu")
    (stock,) = inference_topdown(model, read_image(project / "images/val_1.jpg"), np.array([[0, 0, 95, 95]]))
    expected = stock.pred_instances.keypoints[0].clip(0, 95)
    np.testing.assert_allclose(np.reshape(results[0]["keypoints"], (10, 3))[:, :2], expected, atol=0.1)

    mmpose_semi.predict(run, project / "clip.mp4", tmp_path / "b.csv", render=tmp_path / "b.mp4")
    table = pd.read_csv(tmp_path / "b.csv", header=[0, 1, 2], index_col=0)
    assert (
        table.shape == (13, 30) and list(table.index) == list(range(13)) and video_info(tmp_path / "b.mp4").frames == 13
    )
    mmpose_semi.predict(exported, project / "images", tmp_path / "c.h5")
    assert pd.read_hdf(tmp_path / "c.h5").index[0] == str(project / "images/labeled_1.jpg")


def test_a_broken_video_among_others_is_named_and_passed_over(project, run, tmp_path, capsys):
    (tmp_path / "b.mp4").write_bytes(b"no video")
    for name in ("a.mp4", "c.MP4"):
        shutil.copy(project / "clip.mp4", tmp_path / name)
    assert mmpose_semi.predict(run, tmp_path, tmp_path / "out.json") == 26
    assert len({row["image_id"] for row in read_json(tmp_path / "out.json")}) == 26
    assert capsys.readouterr().err.count("b.mp4: not a video") == 1


@pytest.mark.parametrize("form", ["run", "export", "copy", "exported again"])
def test_a_model_of_boxed_subjects_asks_for_boxes_in_every_form(form, project, boxed_run, tmp_path):
    model = {"run": boxed_run, "export": boxed_run / "export"}.get(form, tmp_path / "model")
    if form == "copy":
        shutil.copytree(boxed_run / "export", model)
    elif form == "exported again":
        mmpose_semi.export(boxed_run / "config.py", boxed_run / "iter_20.pth", model)
    for name, folder in dict(a=boxed_run, b=model).items():
        assert mmpose_semi.predict(folder, project / "annotations/crowd.json", tmp_path / f"{name}.json") == 7
    assert read_json(tmp_path / "a.json") == read_json(tmp_path / "b.json")
    with pytest.raises(UserError, match="Pass --detector"):
        mmpose_semi.predict(model, project / "clip.mp4", tmp_path / "out.csv")
    assert mmpose_semi.predict(model, project / "clip.mp4", tmp_path / "out.csv", whole_frames=True) == 13


def test_an_export_of_whole_frames_takes_no_crowd(project, run, tmp_path):
    with pytest.raises(UserError, match="trained on whole frames"):
        model = shutil.copytree(run / "export", tmp_path / "model")
        mmpose_semi.predict(model, project / "annotations/crowd.json", tmp_path / "out.json")


def test_no_input_is_written_over(project, run, tmp_path):
    folder, boxes = tmp_path / "recordings", shutil.copy(project / "annotations/val.json", tmp_path)
    folder.mkdir()
    video = shutil.copy(project / "clip.mp4", folder)
    (tmp_path / "link.mp4").symlink_to(video)
    before = contents(tmp_path) | contents(run)
    for source, outputs in [
        (folder, dict(out=tmp_path / "a.csv", render=video)),
        (folder, dict(out=tmp_path / "a.csv", render=tmp_path / "link.mp4")),
        (boxes, dict(out=boxes, images=project / "images")),
        (folder, dict(out=run / "run.json")),
        (folder, dict(out=run / "data/labeled.json")),
    ]:
        with pytest.raises(UserError, match="is one of the inputs"):
            mmpose_semi.predict(run, source, **outputs, overwrite=True)
    assert contents(tmp_path) | contents(run) == before


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".mov"])
def test_our_own_outputs_are_not_read_back(project, run, tmp_path, suffix):
    shutil.copy(project / "clip.mp4", tmp_path)
    shutil.copytree(run, tmp_path / "run")  # with its sampled frames
    outputs = dict(out=tmp_path / "a.csv", render=tmp_path / f"drawn{suffix}", overwrite=True)
    assert [mmpose_semi.predict(run, tmp_path, **outputs) for _ in range(2)] == [13, 13]


def test_lost_frames_are_empty_rows_and_the_rendering_keeps_its_shape(run, tmp_path):
    video = make_video(tmp_path / "a.avi", 100, codec="mpeg4", aspect=2)
    content = bytearray(video.read_bytes())
    content[-3500:-3200] = bytes(300)
    video.write_bytes(content)
    count = mmpose_semi.predict(run, video, tmp_path / "a.csv", render=tmp_path / "drawn.mp4")
    table = pd.read_csv(tmp_path / "a.csv", header=[0, 1, 2], index_col=0)
    assert table.index.tolist() == list(range(100)) and len(table.dropna()) == count < 100
    assert (video_info(tmp_path / "drawn.mp4").frames, video_info(tmp_path / "drawn.mp4").pixel_aspect) == (100, 2)
    assert table.xs("likelihood", axis=1, level=2).dropna().stack().stack().between(0, 1).all()
