import shutil

import pytest
from support import edited_copy, images_of, names_of, prepared

import mmpose_semi
from mmpose_semi.datasets.figures import write_figures
from mmpose_semi.errors import UserError
from mmpose_semi.formats.images import read_image, write_image


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    write_figures(folder, dict(all=60))
    return folder


def some(many, path, numbers, **changes):
    """A label file of these images, in this order."""

    def pick(document):
        document["images"] = [document["images"][number] | changes.get(f"image_{number}", {}) for number in numbers]
        document["annotations"] = [document["annotations"][number] for number in numbers]

    return dict(labels=edited_copy(many / "annotations/all.json", path, pick), images=many / "images")


def test_an_images_side_stays_as_labels_are_added_and_reordered(many, tmp_path):
    first = prepared(tmp_path / "a", **some(many, tmp_path / "a.json", range(40)))
    second = prepared(tmp_path / "b", **some(many, tmp_path / "b.json", range(60)[::-1]), seed=3)
    assert all(names_of(first, role) < names_of(second, role) for role in ("labeled", "val"))
    assert 4 <= len(names_of(second, "val")) <= 15 and len(names_of(second, "labeled") | names_of(second, "val")) == 60


@pytest.mark.parametrize("share", [0.001, 0.999])
def test_neither_side_is_left_empty(many, tmp_path, share):
    folder = prepared(tmp_path / "w", **some(many, tmp_path / "a.json", range(4)), val_share=share)
    assert sorted(len(names_of(folder, role)) for role in ("labeled", "val")) == [1, 3]


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_copies_of_a_picture_are_on_one_side(many, tmp_path, suffix):
    def twice(document):
        for image, annotation in list(zip(document["images"], document["annotations"], strict=True)):
            write_image(
                copy := tmp_path / f"copy_{image['id']}{suffix}", read_image(many / "images" / image["file_name"])
            )
            document["images"].append(dict(image, id=image["id"] + 100, file_name=str(copy)))
            document["annotations"].append(dict(annotation, id=image["id"] + 100, image_id=image["id"] + 100))

    labels = edited_copy(many / "annotations/all.json", tmp_path / "twice.json", twice)
    folder = prepared(tmp_path / "w", labels=labels, images=many / "images", val_share=0.4)
    trained, held = ({image["id"] % 100 for image in images_of(folder, role)} for role in ("labeled", "val"))
    assert held and not held & trained and len(images_of(folder, "labeled")) + len(images_of(folder, "val")) == 120


def test_a_validation_file_of_copies_takes_them_out_of_training(many, tmp_path, capsys):
    copy = shutil.copytree(many, tmp_path / "copy")
    with pytest.raises(UserError, match="none to train on"):
        prepared(tmp_path / "w", labels=many / "annotations/all.json", val=copy / "annotations/all.json")
    val = some(copy, copy / "annotations/val.json", range(5))["labels"]
    folder = prepared(tmp_path / "w", labels=many / "annotations/all.json", val=val)
    assert (
        len(images_of(folder, "labeled")) == 55 and "5 labelled images are also validation" in capsys.readouterr().err
    )


def test_going_on_keeps_earlier_validation_images_unseen_and_learnt_ones_unscored(many, project, tmp_path):
    base, pool = dict(base=project / "base.py", steps=2), some(many, tmp_path / "pool.json", range(20, 40))["labels"]
    first = mmpose_semi.train(
        **some(many, tmp_path / "a.json", range(20)), **base, work_dir=tmp_path / "a", unlabeled=pool, val_share=0.3
    )
    export = shutil.copytree(first.model.folder, tmp_path / "export")
    earlier_val, learnt = (
        names_of(tmp_path / "a", "val"),
        names_of(tmp_path / "a", "labeled") | names_of(tmp_path / "a", "unlabeled"),
    )
    everything = dict(labels=many / "annotations/all.json", unlabeled=many / "images")
    for name, start, share in [("b", tmp_path / "a", 0), ("c", tmp_path / "a", 0.9), ("d", export, 0.9)]:
        folder = prepared(tmp_path / name, **everything, start_from=start, val_share=share)
        assert earlier_val <= names_of(folder, "val") and not learnt & names_of(folder, "val")
        assert not names_of(folder, "val") & (names_of(folder, "labeled") | names_of(folder, "unlabeled"))

    # A round whose labels lack them still keeps them out, and so does the round after it.
    new = some(many, tmp_path / "new.json", range(40, 60))
    mmpose_semi.train(**new, work_dir=tmp_path / "e", start_from=export, unlabeled=many / "images", steps=2)
    third = prepared(tmp_path / "f", **everything, start_from=tmp_path / "e")
    assert not earlier_val & (
        names_of(tmp_path / "e", "unlabeled") | names_of(third, "labeled") | names_of(third, "unlabeled")
    )
