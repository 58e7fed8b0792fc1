# All of train2017 is labelled. The unlabelled people are a detector's boxes on unlabeled2017, as COCO results.
_base_ = "coco_1k.py"
wild = dict(
    _delete_=True,
    type="UnlabeledDataset",
    data_root=_base_.data_root,
    ann_file="person_detection_results/unlabeled2017_detections.json",
    data_prefix=dict(img="unlabeled2017"),
)
train_dataloader = dict(dataset=dict(labeled_subset=None, unlabeled=wild, truth=None))
