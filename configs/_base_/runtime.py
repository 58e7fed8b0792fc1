default_scope = "mmpose"
custom_imports = dict(imports=["mmpose_semi"])

default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50, ignore_last=False),
    checkpoint=dict(type="SafeCheckpointHook", interval=500, max_keep_ckpts=3),
    visualization=dict(type="PoseVisualizationHook", enable=False),
)
val_cfg = dict(type="SemiValLoop")
test_cfg = dict(type="SemiTestLoop")

# Without a GPU the back end becomes gloo. A rank that waits 30 minutes for another ends the job.
env_cfg = dict(mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0), dist_cfg=dict(backend="nccl", timeout=1800))
visualizer = dict(type="PoseLocalVisualizer", vis_backends=[dict(type="LocalVisBackend")], name="visualizer")
log_processor = dict(type="LogProcessor", window_size=50, by_epoch=False, num_digits=6)
randomness = dict(seed=0)
load_from = None
resume = False
