# The MDSs paper's split of Openfield-Pranav, laid out like its mouse set.
_base_ = "mouse.py"
num_keypoints = 4
data_root = "{{$MMPOSE_SEMI_DATA:data}}/pranav"
root = dict(data_root=data_root)

train_dataloader = dict(dataset=dict(labeled=root, unlabeled=root, truth=root))
val_dataloader = test_dataloader = dict(dataset=root)
