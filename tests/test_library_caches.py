"""Some libraries write a cache on their first import, which a process beside them may find half written."""

import pytest
from animals import swimming, write_video
from support import finish, start_python


def half_written_cache(library, pattern, folder):
    environment = dict(XDG_CACHE_HOME=str(folder), PYNWB_NO_CACHE_DIR="0")
    finish(start_python("-c", f"import {library}", **environment))
    (file,) = folder.rglob(pattern)
    file.write_bytes(b"")


def test_mmengine_imports_past_yapfs_cache(tmp_path):
    half_written_cache("yapf", "PatternGrammar*.pickle", tmp_path)
    script = (
        "import os, mmpose_semi, mmengine; print(os.environ['XDG_CACHE_HOME'], mmengine.Config({'a': 1}).pretty_text)"
    )
    assert f"{tmp_path} a = 1" in finish(start_python("-c", script, XDG_CACHE_HOME=str(tmp_path)))


def test_nwb_is_written_past_pynwbs_cache(located_run, tmp_path, monkeypatch):
    sio = pytest.importorskip("sleap_io")
    half_written_cache("pynwb", "*typemap.pkl", tmp_path)
    video = write_video(tmp_path / "v.mp4", swimming(3, 2))
    arguments = "-m", "mmpose_semi", "predict", located_run, video, "--out", tmp_path / "v.nwb"
    with monkeypatch.context() as patch:
        patch.delenv("PYNWB_NO_CACHE_DIR")
        finish(start_python(*arguments, XDG_CACHE_HOME=str(tmp_path)))
    assert sum(len(frame.instances) for frame in sio.load_nwb(str(tmp_path / "v.nwb"))) == 6
