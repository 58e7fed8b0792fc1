import inspect

import pytest
from support import command, contents, finish, start_python

import mmpose_semi
from mmpose_semi.cli import build_parser


def test_help_and_check_do_not_import_torch(project):
    for arguments in (["--help"], ["train", "--help"], ["check", "--labels", project / "annotations/val.json"]):
        imports = finish(start_python("-X", "importtime", "-m", "mmpose_semi", *arguments))
        assert "mmpose_semi.cli" in imports and " torch" not in imports


@pytest.mark.parametrize("name", ["check", "train", "predict", "evaluate", "suggest", "export", "demo"])
def test_a_commands_flags_are_its_functions_arguments(name):
    (commands,) = build_parser()._subparsers._group_actions
    flags = {action.dest for action in commands.choices[name]._actions} - {"help", "json"}
    assert flags == set(inspect.signature(getattr(mmpose_semi, name)).parameters)


def test_flags_are_parsed_by_their_types():
    text = "train --labels l --work-dir w --unlabeled a b --unlabeled c --input-size 64 32 --rotation 1.5 --from e"
    found = vars(build_parser().parse_args([*text.split(), "--cfg-options", "a.b=1e-3", "c=text", "d=[1]"]))
    assert (found["unlabeled"], found["input_size"], found["rotation"]) == (["a", "b", "c"], [64, 32], 1.5)
    assert found["start_from"] == "e" and dict(found["cfg_options"]) == {"a.b": 0.001, "c": "text", "d": [1]}


def test_a_mistake_gets_one_line_and_leaves_nothing(project, run, tmp_path, capsys):
    (tmp_path / "broken.mp4").write_bytes(b"no video")
    models = dict(
        needy="custom_imports = dict(imports=['absent_package.models'])",
        scoped="model = dict(type='TopdownPoseEstimator', backbone=dict(type='absent_package.Net'))",
        unknown="model = dict(type='TopdownPoseEstimator', backbone=dict(type='Nonesuch'))",
    )
    for name, text in models.items():
        (tmp_path / f"{name}.py").write_text(text)
    before, clip, labels = contents(tmp_path), project / "clip.mp4", project / "annotations/val.json"
    train = ["train", "--work-dir", tmp_path / "w", "--labels"]
    good = [*train, labels]
    for arguments, cause in [
        ([*train, tmp_path / "missing.json"], "missing.json: no such file"),
        ([*train, project / "annotations/crowd.json", "--unlabeled", clip, "--locator", "none"], "--detector"),
        ([*good, "--unlabeled", tmp_path / "gone"], "gone: no such file or folder"),
        ([*good, "--method", "best"], "Choose one of: cons, default"),
        ([*good, "--steps", "0"], "at least 1"),
        ([*good, "--compare"], "--compare needs"),
        ([*good, "--device", "cuda:99"], "no device 'cuda:99' on this machine. Choose one of: auto, cpu"),
        ([*good, "--base", clip], "clip.mp4: not a config"),
        ([*good, "--base", tmp_path / "needy.py"], "needs the Python package 'absent_package'"),
        ([*good, "--base", tmp_path / "scoped.py"], "needs the Python package 'absent_package'"),
        ([*good, "--base", tmp_path / "unknown.py"], "(Nonesuch is not in the mmpose::model registry)"),
        ([*good, "--from", tmp_path / "gone"], "gone: no such folder"),
        ([*good, "--work-dir", project], "is not an empty folder"),
        ([*good, "--work-dir", run], "holds an earlier run"),
        (["predict", tmp_path, clip, "--out", tmp_path / "a.csv"], "not a work folder"),
        (["predict", run, clip, "--out", tmp_path / "a.txt"], "unknown output format"),
        (["predict", run, tmp_path / "broken.mp4", "--out", tmp_path / "a.csv"], "broken.mp4: not a video"),
        (["predict", run, clip, "--out", labels], "--overwrite"),
        (["evaluate", run, "--labels", clip], "not labels in a known format"),
        (["suggest", run, "--count", "1", "--out", clip], "is a file"),
        (["export", run / "config.py", run / "iter_20.pth", "--out", clip], "is a file"),
        (["export", run / "config.py", clip, "--out", tmp_path / "e"], "clip.mp4: not a checkpoint"),
        (["export", clip, run / "iter_20.pth", "--out", tmp_path / "e"], "clip.mp4: not a config"),
    ]:
        assert command(*arguments) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line
    assert contents(tmp_path) == before and len(list(tmp_path.iterdir())) == len(before)
