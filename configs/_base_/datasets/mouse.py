# The MDSs paper's split: 30 labelled and 70 unlabelled frames, seen from above.
_base_ = "two_stream.py"
num_keypoints = 9
data_root = "{{$MMPOSE_SEMI_DATA:data}}/mouse"
files = dict(data_root=data_root, data_prefix=dict(img="images"))

train_dataloader = dict(
    dataset=dict(
        labeled=dict(files, ann_file="annotations/labeled.json"),
        unlabeled=dict(files, ann_file="annotations/unlabeled.json"),
        truth=dict(files, type="KeypointDataset", ann_file="annotations/unlabeled_truth.json"),
    )
)
val_dataloader = dict(dataset=dict(files, ann_file="annotations/val.json"))
test_dataloader = dict(dataset=dict(files, ann_file="annotations/test.json"))

val_evaluator = dict(reference=(1, 2))
test_evaluator = [dict(_base_.val_evaluator, **val_evaluator), _base_.test_evaluator[1]]
