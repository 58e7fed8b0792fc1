# Boxed people from films: 100 labelled, and all 3,694 without their labels.
_base_ = "mouse.py"
num_keypoints = 11
data_root = "{{$MMPOSE_SEMI_DATA:data}}/flic"

framing = dict(type="GetBBoxCenterScale", padding=1.25)
labeled_pipeline = [framing, dict(_base_.labeled_pipeline[1], rotate=30), *_base_.labeled_pipeline[2:]]
easy_pipeline = [dict(_base_.easy_pipeline[0], rotate=10)]

train_dataloader = dict(
    dataset=dict(
        labeled=dict(data_root=data_root, ann_file="annotations/labeled_100.json", pipeline=labeled_pipeline),
        unlabeled=dict(data_root=data_root, pipeline=easy_pipeline),
        truth=dict(data_root=data_root, ann_file="annotations/labeled_all.json"),
    )
)
val_dataloader = test_dataloader = dict(dataset=dict(data_root=data_root, pipeline=[framing]))

val_evaluator = dict(reference=(0, 7))
test_evaluator = [dict(_base_.val_evaluator, **val_evaluator), _base_.test_evaluator[1]]
