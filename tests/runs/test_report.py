import os
import shutil
import subprocess

import numpy as np
import pytest
from support import edited_copy, images_of, options

import mmpose_semi


def test_the_report_is_self_contained_and_renders(run, tmp_path):
    page = (run / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in page and "&lt;b&gt;" in page and "http" not in page.replace("data:", "")[:3000]
    parts = (
        "How good",
        "are worst",
        "too few validation images",
        "What next",
        "accepted",
        "Error per keypoint",
        "Worst val",
        "Least certain",
    )
    assert sorted(parts, key=page.index) == list(parts)
    pictures = 3 + len(images_of(run, "val")) + 8
    assert page.count("<img") == page.count('<img src="data:') == pictures
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("the page is rendered only where Chromium is installed")
    probe = "<script>onload = () => document.title = [...document.images].filter(i => i.naturalWidth).length</script>"
    (tmp_path / "page.html").write_text(page + probe, encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    shown = subprocess.run([browser, *flags, (tmp_path / "page.html").as_uri()], capture_output=True, timeout=120)
    assert f"<title>{pictures}</title>".encode() in shown.stdout


def test_it_points_out_swapped_sides(project, tmp_path):
    def swap(document):
        row = document["annotations"][4]
        row["keypoints"] = np.reshape(row["keypoints"], (-1, 3))[[0, 1, 3, 2, 5, 4, 7, 6, 9, 8]].ravel().tolist()

    labels = edited_copy(project / "annotations/unlabeled.json", tmp_path / "labels.json", swap)
    result = mmpose_semi.train(**options(project, labels=labels), images=project / "images", work_dir=tmp_path / "w")
    assert result.suspect_labels == 1 and "look wrong: 1" in str(result)
    assert "unlabeled_5.jpg: left and right may be swapped: left_elbow / right_elbow" in result.report.read_text()
