# A labelled and an unlabelled stream in COCO files, with the augmentation of the default recipe. It names no files.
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
        labeled=dict(type="KeypointDataset", pipeline=labeled_pipeline),
        unlabeled=dict(type="UnlabeledDataset", pipeline=easy_pipeline),
    ),
)
val_dataloader = dict(
    batch_size=16,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False, round_up=False),
    dataset=dict(type="KeypointDataset", test_mode=True, pipeline=[framing]),
)
test_dataloader = val_dataloader

val_evaluator = dict(type="PoseErrorMetric")
test_evaluator = [val_evaluator, dict(type="CocoMetric", nms_mode="none")]
