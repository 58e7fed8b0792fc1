import pickle

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from format_samples import DLC_CELLS, DLC_HEADER, NAMES, POINTS, dlc_file, make_image, save

from mmpose_semi.errors import UserError
from mmpose_semi.formats.labels import read_labels

pytestmark = pytest.mark.filterwarnings("ignore:serializing objects with pickle", "ignore:.*track_times")

CLEAN = f"{DLC_HEADER}labeled-data/v/a.png,{DLC_CELLS}\nlabeled-data/v/b.png,{DLC_CELLS}\n"
SPLIT = CLEAN.replace("scorer,", "scorer,,,").replace("bodyparts,", "bodyparts,,,").replace("coords,", "coords,,,")
SPELLINGS = {
    "clean": CLEAN,
    "mixed slashes": CLEAN.replace("labeled-data/v/a", "labeled-data\\v\\a"),
    "path in three columns": SPLIT.replace("/", ","),
    "another machine": CLEAN.replace("labeled-data/v/", "D:\\lab\\labeled-data\\v\\"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace(",png", ".png"),
    "tabs": CLEAN.replace(",", "\t"),
    "capitals": CLEAN.replace("coords,x,y", "Coords,X,Y").replace("bodyparts", "BODYPARTS"),
    "title and empty rows": "Mouse labels\n\n" + CLEAN.replace("\n", ",\n,,,\n"),
    "merged header cells": CLEAN.replace("nose,nose", "nose,"),
    "a column of notes": CLEAN.replace("\n", ",checked\n"),
    "repeated header": CLEAN + DLC_HEADER,
}


def assert_clean(labels):
    assert list(labels.skeleton.names) == NAMES and not labels.problems and not labels.has_boxes
    assert [image.path.name for image in labels.images] == ["a.png", "b.png"]
    assert [instance.keypoints.tolist() for instance in labels.instances] == [POINTS, POINTS]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_same_labels_however_saved(tmp_path, spelling):
    assert_clean(read_labels(dlc_file(tmp_path, SPELLINGS[spelling])))


@pytest.mark.parametrize("layout, split", [("fixed", False), ("fixed", True), ("table", False)])
def test_hdf_as_pandas_writes_it(tmp_path, layout, split):
    path = dlc_file(tmp_path, CLEAN)
    frame = pd.read_csv(path, header=[0, 1, 2], index_col=0)
    if split:
        frame.index = pd.MultiIndex.from_tuples([name.split("/") for name in frame.index])
    frame.to_hdf(path.with_suffix(".h5"), key="df_with_missing", format=layout)
    assert_clean(read_labels(path.with_suffix(".h5")))


def test_hdf_never_runs_pickled_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    path = dlc_file(tmp_path, CLEAN)
    pd.read_csv(path, header=[0, 1, 2], index_col=0).to_hdf(tmp_path / "a.h5", key="df", format="table")
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file["df"].attrs["values_cols"] = np.bytes_(pickle.dumps(Payload(), 0))
    with pytest.raises(UserError, match="Python object"):
        read_labels(tmp_path / "a.h5")
    assert not (tmp_path / "ran").exists()


def test_shuffled_rows_and_a_deleted_image(tmp_path):
    rows = "".join(f"labeled-data/v/{name}.png,{x},1,2,2,3,3\n" for name, x in [("b", 2), ("gone", 3), ("a", 1)])
    labels = read_labels(dlc_file(tmp_path, DLC_HEADER + rows))
    assert {image.path.stem: image.instances[0].keypoints[0, 0] for image in labels.images} == dict(a=1, b=2)
    (problem,) = labels.problems
    assert problem.row == "row 5" and "gone.png" in problem.message


def test_bad_cells_are_named_by_row(tmp_path):
    labels = read_labels(dlc_file(tmp_path, f"{DLC_HEADER}a.png,{DLC_CELLS}\nb.png,1,2,oops,4,NaN,\n"))
    assert labels.instances[1].keypoints.tolist() == [[1, 2, 2], [0, 0, 0], [0, 0, 0]]
    assert labels.problems[0].row == "row 5" and "'oops'" in labels.problems[0].message


def test_mixed_decimal_marks_are_refused(tmp_path):
    with pytest.raises(UserError, match="'1,234' in row 4"):
        read_labels(dlc_file(tmp_path, f'{DLC_HEADER}a.png,"1,234",2.5,3,4,5,6\n'))


def test_several_animals(tmp_path):
    text = "scorer,,,,,,\nindividuals,ann,ann,bob,bob,single,single\nbodyparts,nose,nose,nose,nose,food,food\n"
    labels = read_labels(dlc_file(tmp_path, text + "coords,x,y,x,y,x,y\na.png,1,2,3,4,5,6\nb.png,,,7,8,,\n"))
    assert [(one.individual, one.keypoints[0, 0]) for one in labels.instances] == [("ann", 1), ("bob", 3), ("bob", 7)]
    assert labels.several_subjects and labels.skeleton.names == ("nose",) and "food" in labels.problems[0].message


def test_a_project_matches_keypoints_by_name(tmp_path):
    dlc_file(tmp_path, CLEAN)
    make_image(tmp_path / "labeled-data/w/a.png")
    save(tmp_path / "labeled-data/w/CollectedData_me.csv", "bodyparts,right_ear,right_ear\ncoords,x,y\na.png,5,6\n")
    save(tmp_path / "config.yaml", "skeleton:\n- [nose, right_ear]\n")
    for source in (tmp_path, tmp_path / "config.yaml"):
        labels = read_labels(source)
        assert labels.instances[2].keypoints.tolist() == [[0, 0, 0], [0, 0, 0], [5, 6, 2]]
        assert labels.skeleton.links == ((0, 2),)


def test_lightning_poses_hidden_points_and_test_frames_are_no_labels(tmp_path):
    header = "bodyparts,nose,nose,nose,tail,tail,tail\ncoords,x,y,visible,x,y,visible\n"
    for view in ("top", "side"):
        for name, table in (("a", view), ("held", f"{view}_new")):
            make_image(tmp_path / f"labeled-data/{view}/{name}.png")
            save(tmp_path / f"CollectedData_{table}.csv", f"{header}labeled-data/{view}/{name}.png,5,6,1,7,8,2\n")
    labels = read_labels(tmp_path)
    assert [one.keypoints.tolist() for one in labels.instances] == [[[0, 0, 0], [7, 8, 2]]] * 2
    assert [path.name for path in labels.test_images] == ["held.png"] * 2 and labels.format == "lightning_pose"
    assert sum("hidden" in problem.message or "test frames" in problem.message for problem in labels.problems) == 4


def test_a_spreadsheet_and_tab_separated_text(tmp_path):
    path, book = dlc_file(tmp_path, CLEAN.replace(",", "\t")), openpyxl.Workbook()
    assert_clean(read_labels(path.rename(path.with_suffix(".txt"))))
    book.active.append(["A sheet of notes"])
    sheet = book.create_sheet("labels")
    for line in ["Title", "", *CLEAN.splitlines()]:
        sheet.append([float(cell) if cell[:1].isdigit() else cell for cell in line.split(",")])
    sheet.merge_cells("B4:C4")
    book.save(path.with_suffix(".xlsx"))
    assert_clean(read_labels(path.with_suffix(".xlsx")))
    book.copy_worksheet(sheet)
    book.save(path.with_suffix(".xlsx"))
    with pytest.raises(UserError, match="several sheets"):
        read_labels(path.with_suffix(".xlsx"))


def test_of_twins_the_one_that_deeplabcut_uses_is_read(tmp_path):
    path = dlc_file(tmp_path, CLEAN)
    pd.read_csv(path, header=[0, 1, 2], index_col=0).to_hdf(path.with_suffix(".h5"), key="df_with_missing")
    assert_clean(read_labels(tmp_path))
    path.write_text(CLEAN.replace("10.5", "11"))
    for source, x in ((tmp_path, 10.5), (path, 11)):
        labels = read_labels(source)
        assert labels.instances[0].keypoints[0, 0] == x and "differs from its twin" in labels.problems[0].message
    path.with_suffix(".h5").write_text("damaged")
    labels = read_labels(tmp_path)
    assert labels.instances[0].keypoints[0, 0] == 11 and "Its twin is used" in labels.problems[0].message


def test_an_odd_skeleton_entry_costs_only_itself(tmp_path):
    dlc_file(tmp_path, CLEAN)
    save(tmp_path / "config.yaml", "skeleton:\n- [nose, left_ear]\n- [nose, left_ear, right_ear]\n- [nose, tail]\n")
    labels = read_labels(tmp_path)
    assert labels.skeleton.links == ((0, 1),) and [problem.row[-1] for problem in labels.problems] == ["2", "3"]


@pytest.mark.parametrize("cells", ["0,0", "-1,-1", "-1.0,-1"])
def test_placeholders_are_no_labels(tmp_path, cells):
    labels = read_labels(dlc_file(tmp_path, f"{DLC_HEADER}a.png,{DLC_CELLS}\nb.png,0,5,{cells},7,7\n"))
    assert labels.instances[1].labeled.tolist() == [True, False, True] and "row 5" in labels.problems[0].message
