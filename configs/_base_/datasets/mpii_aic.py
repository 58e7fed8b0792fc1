# MPII is labelled; AI Challenger's true boxes are unlabelled. Both are laid out as for mmpose.
_base_ = "coco_1k.py"
num_keypoints = 16
data_root = "{{$MMPOSE_SEMI_DATA:data}}"
mpii = dict(type="MpiiDataset", data_root=f"{data_root}/mpii", data_prefix=dict(img="images"))
aic = dict(
    type="UnlabeledDataset",
    data_root=f"{data_root}/aic",
    ann_file="annotations/aic_train.json",
    data_prefix=dict(img="ai_challenger_keypoint_train_20170902/keypoint_train_images_20170902"),
)

train_dataloader = dict(
    dataset=dict(
        labeled=dict(mpii, ann_file="annotations/mpii_train.json"), labeled_subset=None, unlabeled=aic, truth=None
    )
)
val_dataloader = test_dataloader = dict(
    dataset=dict(
        mpii, ann_file="annotations/mpii_val.json", headbox_file=f"{data_root}/mpii/annotations/mpii_gt_val.mat"
    )
)
val_evaluator = test_evaluator = dict(type="MpiiPCKAccuracy")
