# The MDSs paper's split: 30 labelled and 70 unlabelled frames, seen from above.
num_keypoints = 9
data_root = "{{$MMPOSE_SEMI_DATA:data}}/mouse"
files = dict(data_root=data_root, data_prefix=dict(img="images"))

framing = dict(type="GetBBoxCenterScale", padding=1.0)
labeled_pipeline = [
    framing,
    dict(type="RandomWarp", rotate=180, scale=0.25, shift=0.1, mirror=0.5),
    dict(type="RandomColor", brightness=0.15, contrast=0.3, saturation=0.4, hue=20, prob=0.8),
]
easy_pipeline = [dict(type="RandomWarp", rotate=180, scale=0.1, mirror=0.5)]

train_dataloader = dict(
    batch_size=16,
    sampler=dict(type="TwoStreamSampler", unlabeled_share=0.5),
    dataset=dict(
        type="TwoStreamDataset",
        labeled=dict(files, type="KeypointDataset", ann_file="annotations/labeled.json", pipeline=labeled_pipeline),
        unlabeled=dict(files, type="UnlabeledDataset", ann_file="annotations/unlabeled.json", pipeline=easy_pipeline),
        truth=dict(files, type="KeypointDataset", ann_file="annotations/unlabeled_truth.json"),
    ),
)
val_dataloader = dict(
    batch_size=16,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False, round_up=False),
    dataset=dict(files, type="KeypointDataset", ann_file="annotations/val.json", test_mode=True, pipeline=[framing]),
)
test_dataloader = dict(val_dataloader, dataset=dict(val_dataloader["dataset"], ann_file="annotations/test.json"))

val_evaluator = dict(type="PoseErrorMetric", reference=(1, 2))
test_evaluator = [val_evaluator, dict(type="CocoMetric", nms_mode="none")]
