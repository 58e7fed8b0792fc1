import pytest
from mmengine import Config
from mmpose.registry import DATASETS
from support import edited_copy, options, prepared

from mmpose_semi.formats.labels import read_labels
from mmpose_semi.runs.settings import derive_input_size, derive_rotation


@pytest.mark.parametrize(
    ("path", "rotation"),
    [
        ("mouse/annotations/labeled.json", 180),
        ("pranav/annotations/labeled.json", 180),
        ("openfield-dlc", 180),
        ("flic/annotations/labeled_100.json", 30),
        ("flic/annotations/paper_labeled.json", 30),
        ("coco-tiny/annotations/person_keypoints_val2017.json", 30),
    ],
)
def test_an_overhead_camera_is_told_from_the_labels(path, rotation, real_data):
    labels = read_labels(real_data / path, real_data / "coco-tiny/val2017" if "coco" in path else None)
    width, height = derive_input_size(labels, not labels.has_boxes)
    assert derive_rotation(labels) == rotation and width % 32 == height % 32 == 0


def test_train_learns_a_keypoint_without_a_label_as_out_of_sight(project, tmp_path):
    def hide_one(document):
        document["annotations"][0]["keypoints"][:3] = 0, 0, 0

    labels = edited_copy(project / "annotations/val.json", tmp_path / "labels.json", hide_one)
    config = Config.fromfile(
        prepared(tmp_path / "run", **options(project, labels=labels, images=project / "images", val_share=0)).config
    )
    weights = DATASETS.build(dict(config.train_dataloader.dataset, input_size=(32, 32))).keypoints[..., 2]
    assert weights[0, 0] == -1 and (weights < 0).sum() == 1
