"""The cells of the results tables: what is trained, for how long, and with which settings."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

RIVALS = ("cons", "dual", "sspcm", "multiaugs")
SEEDS = (0, 1, 2)
SHORT = {"flic": 1000, "mouse": 600, "pranav": 600}
"""The steps of the tables that compare all methods, and of the papers' claims."""
WEIGHT_FACTORS = (0.3, 1.0, 3.0)
FULL_TIME = dict(supervised=9000, cons=5000, dual=2400, multiaugs=1600, sspcm=1500)
"""The steps on FLIC that take about as long on a CPU as the default recipe's run."""
HEADLINE_TASKS = {
    "flic": "FLIC people, 100 labels",
    "mouse": "Mouse, 30 labels",
    "pranav": "Pranav, 30 labels",
    "flic-frames": "FLIC frames, 500 labels",
}
EASY_MDSS = dict(
    harder=None,
    relabel_views=5,
    pseudo_labels=dict(threshold=3.0),
    pseudo_label_weight=dict(weight=0.4, length=0.9),
    unlabeled_weight=dict(weight=5, length=0.1),
)
"""The paper's views and threshold, under which its claims are tried."""
ABLATION_STEPS = 6000
PAPER_STEPS = 25_000
PUBLISHED = dict(
    mouse=dict(supervised=(5.29, 0.583), mean_teacher=(4.75, 0.627), cons=(5.18, 0.482), mdss=(4.10, 0.687)),
    pranav=dict(supervised=(9.39, 0.485), mean_teacher=(6.54, 0.554), cons=(7.18, 0.502), mdss=(5.66, 0.660)),
)
"""The MDSs paper's error and PCK@0.2."""
TIMED_TABLES = ("recipe", "methods", "gap", "race")


@dataclass(frozen=True)
class Task:
    """A data set's base config, and the input size and steps that ``mmpose-semi train`` derives for it."""

    base: str
    input_size: tuple[int, int]
    steps: int
    labels: str | None = None  # in the place of the config's


TASKS = {
    "mouse": Task("mouse", (192, 192), 2000),
    "pranav": Task("pranav", (224, 224), 1600),
    "flic": Task("flic", (128, 128), 5000),
    "flic-400": Task("flic", (128, 128), 5000, "annotations/labeled_400.json"),
    "flic-all": Task("flic", (128, 128), 5000, "annotations/labeled_all.json"),
    "flic-frames": Task("flic_frames", (224, 160), 2300),
}


@dataclass(frozen=True)
class Cell:
    """One run.

    Attributes:
        steps: ``None`` leaves the length, and whether to take a teacher, to ``train``. Other cells take none.
        variant: Names what ``options``, ``weight_factor``, ``junk`` and ``estimator`` change.
        weight_factor: On the method's unlabelled weight.
        junk: Half of the pool is images of another task, or of nothing (``'blank'``).
        estimator: A config of mmpose's own, below ``body_2d_keypoint``, whose untrained model is used.
        config: A bundled config to run as ``tools/train.py`` would, in the place of ``train``.
        longer_on_gpu: As ``train`` is. Other cells have a CPU's lengths on any device.
    """

    task: str
    method: str
    steps: int | None
    input_size: tuple[int, int] | None = (128, 128)
    seed: int = 0
    variant: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    weight_factor: float = 1.0
    junk: str | None = None
    estimator: str | None = None
    config: str | None = None
    minutes: float | None = None
    start_from: "Cell | None" = None
    longer_on_gpu: bool = False

    @property
    def name(self) -> str:
        variant = "-".join("".join(c if c.isalnum() or c == "." else " " for c in self.variant).split())
        return "_".join(
            filter(None, (self.task, self.method, variant, self.steps and f"{self.steps}steps", f"seed{self.seed}"))
        )

    @property
    def timing(self) -> str:
        """Names the cells of the timed tables that take equally long."""
        return f"{TASKS[self.task].base}_{self.method}_{self.steps}steps"


def full_length(task: str, method: str, seed: int = 0) -> Cell:
    return Cell(task, method, TASKS[task].steps, TASKS[task].input_size, seed)


def short(task: str, method: str, **settings: Any) -> Cell:
    return Cell(task, method, SHORT[task], **settings)


def weighted(cell: Cell, factor: float) -> Cell:
    return cell if factor == 1 else replace(cell, variant=f"weight x{factor:g}", weight_factor=factor)


def _recipe() -> Iterator[Cell]:
    for seed in SEEDS:
        yield from (full_length(task, method, seed) for task in HEADLINE_TASKS for method in ("supervised", "default"))


def whole_run(task: str, seed: int = 0, **settings: Any) -> Cell:
    """With no option but the data."""
    return Cell(task, "default", None, None, seed, **settings)


def _staged() -> Iterator[Cell]:
    yield from (whole_run("flic", seed) for seed in SEEDS)
    yield whole_run("flic", variant="--minutes 2", minutes=2)
    yield whole_run("flic", variant="half mice", junk="mouse")
    yield whole_run("flic-400")
    yield whole_run("flic-400", variant="from 100 labels", start_from=whole_run("flic"))
    yield from (whole_run(task, seed) for seed in SEEDS for task in ("flic-frames", "mouse", "pranav"))


def _on_a_gpu() -> Iterator[Cell]:
    yield from (whole_run(task, variant="on a GPU", longer_on_gpu=True) for task in HEADLINE_TASKS)


def _gap() -> Iterator[Cell]:
    for seed in SEEDS:
        yield from (short("flic", "supervised", seed=seed), full_length("flic", "supervised", seed))
        for task in ("flic", "flic-400", "flic-all"):
            yield Cell(task, "supervised", FULL_TIME["supervised"], seed=seed)
        yield full_length("flic", "default", seed)


def _going_on() -> Iterator[Cell]:
    earlier, fresh = full_length("flic", "default"), full_length("flic-400", "default")
    yield fresh
    yield replace(fresh, steps=TASKS["flic-400"].steps // 3, variant="from 100 labels", start_from=earlier)


def _methods() -> Iterator[Cell]:
    for task in SHORT:
        yield from (short(task, method, seed=seed) for seed in SEEDS for method in ("supervised", "default"))
        yield from (weighted(short(task, method), factor) for method in RIVALS for factor in WEIGHT_FACTORS)


def _race() -> Iterator[Cell]:
    for name in RIVALS:
        for seed in SEEDS if name == "cons" else SEEDS[:1]:  # the best rival
            yield Cell("flic", name, FULL_TIME[name], seed=seed)
    # 2,900 steps take just under half of that rival's time.
    for steps, seeds in ((SHORT["flic"], SEEDS), (2000, SEEDS), (2900, SEEDS[:2]), (TASKS["flic"].steps, SEEDS)):
        yield from (Cell("flic", "default", steps, seed=seed) for seed in seeds)


def _teachers() -> Iterator[Cell]:
    for seed in SEEDS:
        yield from (Cell("flic", method, 1500, seed=seed) for method in ("supervised", "mdss"))
    for task in SHORT:
        for method in ("supervised", "mean_teacher"):
            yield from (short(task, method, seed=seed) for seed in SEEDS)
    for task in HEADLINE_TASKS:
        for method in ("supervised", "mean_teacher"):
            yield from (full_length(task, method, seed) for seed in SEEDS)


def _harm() -> Iterator[Cell]:
    for seed in SEEDS:
        yield from (full_length("mouse", method, seed) for method in ("supervised", "default"))
        for junk in ("flic", "blank"):
            yield replace(full_length("mouse", "default", seed), variant=f"half {junk}", junk=junk)


def _claims() -> Iterator[Cell]:
    def cell(method: str, variant: str = "", **settings: Any) -> Cell:
        options = {f"model.{key}": value for key, value in ((EASY_MDSS if method == "mdss" else {}) | settings).items()}
        return short("flic", method, variant=variant, options=options)

    for select in ("uncertainty", "confidence", "both"):  # each accepts the best 30% of every keypoint
        rule = dict(select=select, threshold=1e9, top_k=0.3, confidence_quantile=0.3 if select == "both" else 0)
        yield cell("mdss", f"best 30% by {select}", pseudo_labels=rule)
    yield cell("mdss")
    yield from (cell("mdss", f"adversarial weight {w}", adversarial_weight=w) for w in (0, 5e-6, 0.005))
    yield cell("sspcm")
    yield from (cell("sspcm", f"confidence over {limit}", min_confidence=limit) for limit in (0, 0.3, 0.5))
    yield cell("sspcm", "PCM off", correction=None)
    yield from (cell("cons"), cell("cons", "SSCO", occlusion=dict(type="SSCO")), cell("supervised"))
    for occluder in ("SSCO", "JointCutout"):
        yield replace(cell("supervised", occluder), options={"labeled_occlusion": occluder})


def _ablations() -> Iterator[Cell]:
    """Each recipe with and without one part."""
    parts: dict[str, dict[str, dict[str, Any]]] = dict(
        supervised={},
        cons={"SSCO": dict(occlusion=dict(type="SSCO"))},
        mdss={
            "no uncertainty filter": dict(pseudo_labels=dict(threshold=1e9)),
            "no adversarial loss": dict(adversarial_weight=0),
        },
        sspcm={"no PCM": dict(correction=None)},
    )
    for seed in SEEDS:
        for method, variants in parts.items():
            for variant, settings in ({"": {}} | variants).items():
                options = {f"model.{key}": value for key, value in settings.items()}
                yield Cell("flic", method, ABLATION_STEPS, seed=seed, variant=variant, options=options)


def _paper() -> Iterator[Cell]:
    """The MDSs paper's comparison, with its protocol configs."""
    for task in ("mouse", "pranav"):
        for method in ("supervised", "mean_teacher", "cons", "mdss"):
            config = f"{method}/{method.replace('cons', 'eha')}_hourglass_{task}.py"
            yield Cell(task, method, PAPER_STEPS, (256, 256), variant="Hourglass", config=config)
        ours = {"model.type": "MeanTeacher"}
        config, variant = f"_base_/protocols/mdss_{task}.py", "Hourglass, our recipe"
        yield Cell(task, "mean_teacher", PAPER_STEPS, (256, 256), variant=variant, options=ours, config=config)


def _paper_stopped() -> Iterator[Cell]:
    """The same runs, as far as all of them get together in 25 minutes on an H200."""
    options = {"train_cfg.stop_after": 8500, "model.precision": "bfloat16"}
    yield from (replace(cell, variant=f"stopped {cell.variant}", options=cell.options | options) for cell in _paper())


def _paper_on_a_cpu() -> Iterator[Cell]:
    """Half the input's side, a quarter of the width, and an eighth of the steps at four times the rate."""
    smaller = {
        "model.estimator.backbone.channels": 64,
        "model.estimator.head.decoder": dict(sigma=1.5, blur_kernel_size=9),
        "optim_wrapper.optimizer.lr": 1e-3,
    }
    for cell in _paper():
        options = smaller | ({"model.relabel_interval": 50} if cell.method == "mdss" else {})  # the paper's epoch
        small = replace(cell, input_size=(128, 128), variant=f"small {cell.variant}", options=cell.options | options)
        if cell.method == "supervised":  # whose steps hold twice the others' labelled images
            yield replace(small, steps=1500, variant=f"{small.variant}, half the steps")
        yield from (replace(small, steps=3000, seed=seed) for seed in SEEDS)
        if "our recipe" in cell.variant:  # with the control's labelled images, as in every other table
            options, variant = small.options | {"train_dataloader.batch_size": 4}, f"{small.variant}, twice the batch"
            yield from (replace(small, steps=3000, seed=seed, variant=variant, options=options) for seed in SEEDS)


def _estimators() -> Iterator[Cell]:
    yield from (
        short("mouse", method, variant="mmpose's augmentation", options={"stock_augment": True})
        for method in ("stock", "supervised")
    )
    narrow = dict(downsample_times=3, stage_channels=(256, 64, 64, 64), stage_blocks=(1,) * 4, feat_channel=64)
    small = {"optim_wrapper.optimizer.lr": 2e-3, "model.estimator.head.decoder.sigma": 1}
    two_stacks = {
        "model.estimator.backbone": dict(narrow, num_stacks=2),
        "model.estimator.head": dict(num_stages=2, in_channels=64),
    }
    heatmap = "topdown_heatmap/coco/td-hm_{}.py"
    for name, path, steps, side, options in (
        ("HRNet-W32", heatmap.format("hrnet-w32_udp-8xb64-210e_coco-256x192"), 500, 64, small),
        ("2-stack Hourglass", heatmap.format("hourglass52_8xb32-210e_coco-256x256"), 500, 64, small | two_stacks),
    ):
        yield Cell("mouse", "default", steps, (side, side), variant=name, options=options, estimator=path)
    rtmpose, rate = "rtmpose/coco/rtmpose-t_8xb256-420e_coco-256x192.py", {"optim_wrapper.optimizer.lr": 5e-4}
    imagenet = dict(type="Pretrained", checkpoint="hf://timm/resnet18.a1_in1k")
    pretrained = {
        "optim_wrapper.optimizer.lr": 1e-3,
        "model.estimator.backbone": dict(_delete_=True, type="ResNet", depth=18, init_cfg=imagenet),
        "model.estimator.head.in_channels": 512,
    }
    for method in ("supervised", "default"):
        for seed in SEEDS:
            yield Cell("mouse", method, 2500, (96, 96), seed, "RTMPose-t", rate, estimator=rtmpose)
        yield Cell("flic", method, 3000, variant="RTMPose on ResNet-18", options=pretrained, estimator=rtmpose)


TABLES = {
    "recipe": list(_recipe()),
    "staged": list(_staged()),
    "gpu": list(_on_a_gpu()),
    "methods": list(_methods()),
    "teachers": list(_teachers()),
    "gap": list(_gap()),
    "going_on": list(_going_on()),
    "race": list(_race()),
    "harm": list(_harm()),
    "claims": list(_claims()),
    "ablations": list(_ablations()),
    "paper": list(_paper()),
    "paper_stopped": list(_paper_stopped()),
    "paper_on_a_cpu": list(_paper_on_a_cpu()),
    "estimators": list(_estimators()),
}
