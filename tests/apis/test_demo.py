from support import command

from mmpose_semi.formats.images import read_image


def test_the_demo_shows_both_scores_and_a_picture(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("mmpose_semi.apis.demo.COUNTS", dict(labeled=4, unlabeled=8, val=6))
    assert command("demo", "--out", tmp_path, "--steps", 3) == 0
    assert "px with it and" in capsys.readouterr().out
    assert read_image(tmp_path / "demo-1/predictions.png").shape[1] == 1200
