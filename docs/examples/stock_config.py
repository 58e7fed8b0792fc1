_base_ = "mmpose::body_2d_keypoint/topdown_heatmap/coco/td-hm_res50_8xb64-210e_coco-256x192.py"
custom_imports = dict(imports=["mmpose_semi"])

model = dict(_delete_=True, type="SSPCM", estimator=_base_.model)
train_dataloader = dict(
    batch_size=64,  # 32 labelled and 32 unlabelled
    dataset=dict(
        _delete_=True,
        type="TwoStreamDataset",
        labeled=_base_.train_dataloader.dataset,
        unlabeled=dict(type="UnlabeledDataset", data_root="data/my_crops"),
    ),
)
val_dataloader = test_dataloader = dict(dataset=dict(bbox_file=None))  # true boxes, so no detection file

train_cfg = dict(_delete_=True, type="SemiTrainLoop", max_iters=100_000, val_interval=5000)
val_cfg = dict(type="SemiValLoop")
param_scheduler = [dict(type="RunLengthLR", warmup=0.01, drops=(0.8, 0.95))]
