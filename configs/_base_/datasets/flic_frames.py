# The MDSs paper's FLIC split: whole frames and two keypoints of one side, so nothing is mirrored. It has no
# validation split: the curves are the test set's, and nothing may be chosen by them.
_base_ = "flic.py"
num_keypoints = 2

framing = dict(type="GetBBoxCenterScale", padding=1.0)
labeled_pipeline = [framing, *_base_.labeled_pipeline[1:]]

train_dataloader = dict(
    dataset=dict(
        labeled=dict(ann_file="annotations/paper_labeled.json", pipeline=labeled_pipeline),
        unlabeled=dict(ann_file="annotations/paper_unlabeled.json"),
        truth=None,
    )
)
val_dataloader = test_dataloader = dict(dataset=dict(ann_file="annotations/paper_test.json", pipeline=[framing]))

val_evaluator = dict(reference=(0, 1), scale=(2 / 3, 1))  # the paper scores in a 256x256 frame
test_evaluator = [dict(_base_.val_evaluator, **val_evaluator), _base_.test_evaluator[1]]
