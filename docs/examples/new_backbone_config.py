_base_ = "../../configs/_base_/models/res18.py"
custom_imports = dict(imports=["new_backbone"])
model = dict(
    estimator=dict(
        backbone=dict(_delete_=True, type="PlainStack", widths=[16, 32, 64, 128]),
        neck=dict(in_channels=[128, 64, 32, 16]),
    )
)
