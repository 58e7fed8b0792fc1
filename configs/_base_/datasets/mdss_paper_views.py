# The MDSs paper's augmentation, for both streams.
paper_colour = dict(type="RandomColor", brightness=0.2, contrast=0.2, prob=0.5)
paper_pipeline = [
    dict(type="GetBBoxCenterScale", padding=1.0),
    dict(type="RandomWarp", rotate=dict(std=30, limit=30), scale=dict(std=0.25, limit=0.25), mirror=0.5),
    paper_colour,
]
paper_loader = dict(batch_size=2, dataset=dict(labeled=dict(pipeline=paper_pipeline), unlabeled=dict(pipeline=[])))
eha_view = [
    dict(type="RandomWarp", rotate=dict(std=60, limit=60), scale=dict(std=0.5, limit=0.5), mirror=0.5),
    paper_colour,
]
eha = dict(
    type="Cons",
    ema_teacher=True,
    student_view=eha_view,
    labeled_weight=10,
    unlabeled_weight=dict(weight=20, length=0.1),
)
