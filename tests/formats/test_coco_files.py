import json
import re
from dataclasses import replace

import numpy as np
import pytest
from format_samples import NAMES, POINTS, annotation, coco_file, save

from mmpose_semi.errors import UserError
from mmpose_semi.formats.boxes import read_boxes
from mmpose_semi.formats.coco import coco_skeleton, write_coco
from mmpose_semi.formats.labels import read_labels


def rewritten(path, **options):
    write_coco(replace(read_labels(path), schema={}), path.with_name("clean.json"), **options)
    return json.loads(path.with_name("clean.json").read_text())


def test_seven_keypoints_never_get_cocos_pairs(tmp_path):
    names = ["left_paw", "snout", "neck", "back", "belly", "tail", "right_paw"]
    path = coco_file(tmp_path, [annotation(keypoints=[9, 9, 2] * 7)], categories=[dict(id=1, keypoints=names)])
    skeleton = read_labels(path).skeleton
    assert (list(skeleton.names), skeleton.flip_pairs, skeleton.sigmas) == (names, ((0, 6),), (0.05,) * 7)


def test_a_stray_annotation_is_named(tmp_path):
    labels = read_labels(coco_file(tmp_path, [annotation(), annotation(id=77, image_id=5), annotation(keypoints=[1])]))
    assert len(labels.instances) == 1
    assert "annotation 2 (id 77): its image_id 5" in str(labels.problems[0])
    assert "need 9" in labels.problems[1].message


@pytest.mark.parametrize("area", [0, None])
def test_labels_without_area_score_perfectly_against_themselves(tmp_path, area):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    document = rewritten(coco_file(tmp_path, [annotation(area=area)]))
    truth = COCO(tmp_path / "clean.json")
    result = dict(image_id=1, category_id=1, score=1, keypoints=np.ravel(POINTS).tolist())
    scorer = COCOeval(truth, truth.loadRes([result]), "keypoints")
    scorer.params.kpt_oks_sigmas = np.array(document["categories"][0]["sigmas"])
    scorer.evaluate()
    assert document["annotations"][0]["area"] > 0 and scorer.ious[1, 1].item() == 1


@pytest.mark.parametrize("bbox", [[10, 20, 30, 0], [10, 20, 0, 0], [], [900, 900, 5, 5]])
def test_a_flat_box_and_one_point_give_a_usable_crop(tmp_path, bbox):
    (entry,) = rewritten(coco_file(tmp_path, [annotation(bbox=bbox, keypoints=[10, 20, 1, 50, 40, 0, 7, 7, 0])]))[
        "annotations"
    ]
    x, y, width, height = entry["bbox"]
    assert min(width, height) >= 10 and x < 10 < x + width and y < 20 < y + height
    assert (entry["keypoints"], entry["num_keypoints"]) == ([10, 20, 1, 0, 0, 0, 0, 0, 0], 1)


@pytest.mark.parametrize("keypoints", [[], [0] * 9])
def test_names_without_coordinates(tmp_path, keypoints):
    with pytest.raises(UserError, match="labels.json: names 3 keypoints but holds no coordinates"):
        read_labels(coco_file(tmp_path, [annotation(keypoints=keypoints)]))


def test_roboflows_first_category_is_passed_over(tmp_path):
    categories = [dict(id=0, name="mice"), dict(id=1, name="mouse", keypoints=NAMES, skeleton=[[0, 2]])]
    path = coco_file(tmp_path, [annotation(), annotation(category_id=0, keypoints=[])], categories=categories)
    assert read_labels(path).instances[0].keypoints.tolist() == POINTS
    assert coco_skeleton(json.loads(path.read_text())).links == ((0, 2),)
    assert len(read_boxes(path)[0].instances) == 1


def test_categories_with_the_same_keypoints_are_read_together(tmp_path):
    categories = [dict(id=1, keypoints=NAMES), dict(id=2, keypoints=NAMES)]
    labels = read_labels(coco_file(tmp_path, [annotation(), annotation(category_id=2)], categories=categories))
    assert len(labels.instances) == 2 and labels.several_subjects


def test_whole_frame_boxes_are_not_real_boxes(tmp_path):
    path = coco_file(tmp_path, [annotation()])
    assert read_labels(path).has_boxes
    assert rewritten(path, whole_frames=True)["annotations"][0]["bbox"] == [0, 0, 64, 48]
    assert not read_labels(tmp_path / "clean.json").has_boxes


def test_boxes_follow_the_images_and_drop_crowds(tmp_path):
    images = [dict(id=2, file_name="b.png"), dict(id=1, file_name="a.png")]
    entries = [annotation(), annotation(iscrowd=1), annotation(image_id=2, bbox=[50, 40, 20, 10, -30])]
    rotated, upright = read_boxes(coco_file(tmp_path, entries, images=images))
    assert (rotated.id, rotated.instances[0].box, rotated.instances[0].angle) == (2, (40, 35, 20, 10), -30)
    assert (upright.path, [one.box for one in upright.instances]) == (tmp_path / "a.png", [(5, 5, 40, 35)])


def test_detection_results(tmp_path):
    rows = [dict(image_id=1, category_id=c, bbox=[1, 2, 3, 4], score=s) for c, s in [(1, 0.9), (1, 0.1), (2, 0.9)]]
    path = save(tmp_path / "detections.json", rows)
    (frame,) = read_boxes(path, min_score=0.5)
    assert (frame.path.name, [one.box_score for one in frame.instances]) == ("000000000001.jpg", [0.9])
    assert read_boxes(path, image_list=coco_file(tmp_path, []))[0].path == tmp_path / "a.png"


@pytest.mark.parametrize("read", [read_labels, read_boxes])
@pytest.mark.parametrize("text", ["", "{", "3", "[1]", '{"images": 3, "categories": [3]}', '[{"data": 3}]'])
def test_other_json_is_a_user_error(tmp_path, read, text):
    with pytest.raises(UserError, match="odd.json"):
        read(save(tmp_path / "odd.json", text))


def test_keys_in_any_letter_case(tmp_path):
    path = coco_file(tmp_path, [annotation()])
    path.write_text(re.sub(r'"\w+":', lambda key: key[0].title(), path.read_text()))
    assert read_labels(path).instances[0].keypoints.tolist() == POINTS and len(read_boxes(path)) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (dict(keypoints="many"), "'keypoints' is 'many', where a list of numbers is needed"),
        (dict(bbox=[1, 2, [3], 4]), "'bbox' is [1, 2, [3], 4], where a list of numbers is needed"),
        (dict(keypoints=[10**400] * 9), "where a list of numbers is needed"),
        (dict(image_id=None), "'image_id' is missing"),
        (dict(image_id=[1]), "'image_id' is [1], where a number is needed"),
        (dict(keypoints=[None, 5, 2] + [0] * 6), "x or y is not a number are left out: 1"),
        (dict(iscrowd=1), "annotations of crowds are left out: 1"),
        (dict(keypoints=[0, 0, 2, -1, -1, 2, 0, 0, 0]), "2 points at 0, 0 or -1, -1 are placeholders"),
    ],
)
def test_an_odd_annotation_is_named_with_its_key_and_costs_only_itself(tmp_path, change, message):
    labels = read_labels(coco_file(tmp_path, [annotation(), annotation(**change)]))
    assert len(labels.instances) == 1 and message in str(labels.problems[0])


def test_an_odd_image_or_link_costs_only_itself(tmp_path):
    images, category = (
        [dict(id=1, file_name="a.png"), dict(id=2)],
        dict(id=1, keypoints=NAMES, skeleton=[[1, 2], [1, 2, 3]]),
    )
    labels = read_labels(coco_file(tmp_path, [annotation()], images=images, categories=[category]))
    assert labels.skeleton.links == ((0, 1),) and [problem.row for problem in labels.problems] == [
        "skeleton entry 2",
        "image 2",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"images": [],\n"x": ' + "7" * 5000 + "}", "line 2: a number has 5000 digits"),
        ('{"images": [', "the JSON is cut off"),
        (
            '{"images": [{"id": 1, "file_name": "a"}], "categories": [{"id": 1, "keypoints": []}], "annotations": []}',
            "has 1 image and 0 annotations",
        ),
        ('{"images": [], "categories": {"id": 1}}', "'categories' is {'id': 1}, where a list is needed"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read_labels(save(tmp_path / "a.json", text))
