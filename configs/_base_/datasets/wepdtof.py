# Overhead fisheye. WEPDTOF-Pose is labelled; CEPDOF's rotated boxes are unlabelled. People point every way.
_base_ = "coco_1k.py"
num_keypoints = 14
data_root = "{{$MMPOSE_SEMI_DATA:data}}"

names = ["right_shoulder", "right_elbow", "right_wrist", "left_shoulder", "left_elbow", "left_wrist"]
names += ["right_hip", "right_knee", "right_ankle", "left_hip", "left_knee", "left_ankle", "head_top", "neck"]
twins = [3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8, 12, 13]
links = [
    (2, 1),
    (1, 0),
    (0, 13),
    (13, 3),
    (3, 4),
    (4, 5),
    (8, 7),
    (7, 6),
    (6, 9),
    (9, 10),
    (10, 11),
    (12, 13),
    (0, 6),
    (3, 9),
]
metainfo = dict(
    dataset_name="wepdtof",
    keypoint_info={i: dict(name=name, id=i, swap=names[twins[i]]) for i, name in enumerate(names)},
    skeleton_info={i: dict(link=(names[a], names[b]), id=i) for i, (a, b) in enumerate(links)},
    joint_weights=[1.0] * 14,
    sigmas=[0.079, 0.072, 0.062] * 2 + [0.107, 0.087, 0.089] * 2 + [0.026] * 2,
)
wepdtof = dict(data_root=f"{data_root}/wepdtof_pose/coco", metainfo=metainfo)
cepdof = dict(
    type="UnlabeledDataset", data_root=f"{data_root}/cepdof", ann_file="annotations", data_prefix=dict(img="")
)

train_dataloader = dict(
    dataset=dict(
        labeled=dict(wepdtof, data_prefix=dict(img="images/train2017"), pipeline=[dict(_base_.easy_view, rotate=180)]),
        labeled_subset=None,
        unlabeled=cepdof,
        truth=None,
    )
)
val_dataloader = test_dataloader = dict(dataset=dict(wepdtof, data_prefix=dict(img="images/val2017")))
val_evaluator = test_evaluator = dict(use_area=False)  # the OKS area is 0.53 of the box
