# The first 1,000 people of train2017 are labelled; all of them are unlabelled, in their true boxes.
# (Named coco.py, this file would shadow the metainfo that mmpose looks up from the working folder.)
num_keypoints = 17
data_root = "{{$MMPOSE_SEMI_DATA:data}}/coco"
train = dict(
    data_root=data_root, ann_file="annotations/person_keypoints_train2017.json", data_prefix=dict(img="train2017")
)
val = dict(data_root=data_root, ann_file="annotations/person_keypoints_val2017.json", data_prefix=dict(img="val2017"))

easy_view = dict(
    type="RandomWarp", rotate=dict(std=30, limit=60, prob=0.6), scale=dict(std=0.25, limit=0.25), mirror=0.5
)

train_dataloader = dict(
    batch_size=64,
    sampler=dict(type="TwoStreamSampler", unlabeled_share=0.5),
    dataset=dict(
        type="TwoStreamDataset",
        labeled=dict(train, type="CocoDataset", pipeline=[easy_view]),
        labeled_subset=dict(size=1000),  # add a seed for a random subset
        unlabeled=dict(train, type="CocoDataset"),
        truth=dict(train, type="CocoDataset"),
    ),
)
val_dataloader = test_dataloader = dict(
    batch_size=32,
    num_workers=2,
    sampler=dict(type="DefaultSampler", shuffle=False, round_up=False),
    dataset=dict(val, type="CocoDataset", test_mode=True),
)
val_evaluator = test_evaluator = dict(type="CocoMetric")
