"""Composes a work folder's config from the bundled protocol, a method's recipe and the run's own settings."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from mmengine import Config

from ..bundled import configs_folder, recipes
from ..datasets.pipelines import Spec
from ..errors import UserError, one_line
from ..formats.files import expecting
from ..inference.description import ROLES
from ..inference.own_locator import LearntLocator
from ..models.config_files import custom_imports, plain_values, read_config
from .given import Given
from .lengths import Lengths
from .settings import BOX_PADDING
from .teaching import set_length, timm_estimator
from .work_folder import WorkFolder

ADAPTING_LR = 5e-4
"""For another trained model, which the usual rate would set back."""
GOING_ON_LR = 1.5e-3
"""For an earlier model of the same keypoints."""
_PROTOCOL = configs_folder() / "_base_/protocols/own_data.py"
_HELPER_VARIABLES = ("framing", "labeled_pipeline", "easy_pipeline")


@dataclass(frozen=True)
class Plan:
    """What was derived from the data, where no option gave it."""

    whole_frames: bool
    locator: LearntLocator | None
    input_size: tuple[int, int]
    rotation: float
    lengths: Lengths


def configure(folder: WorkFolder, given: Given, plan: Plan) -> Spec:
    """It has no work_dir, so that running the config again cannot overwrite this run."""
    protocol = read_config(_PROTOCOL)
    config = Config({key: plain_values(value) for key, value in protocol.items() if key not in _HELPER_VARIABLES})
    _set_model(config, given, plan, has_pool=folder.file_of("unlabeled").exists() and not plan.lengths.labels_alone)
    _set_data(config, folder, given, plan)
    config.randomness.seed = given.options.seed
    set_length(config, plan.lengths.steps, plan.lengths.validations)
    try:
        config.merge_from_dict(dict(given.options.cfg_options or {}))
    except (TypeError, KeyError) as error:
        raise UserError(f"--cfg-options do not fit the config ({one_line(error)}).") from error
    return plain_values(config)


def estimator_of(given: Given) -> Spec:
    """The network that is to be exported."""
    if given.options.backbone:
        estimator = timm_estimator(given.options.backbone)
    else:
        estimator = plain_values(given.base.estimator if given.base else read_config(_PROTOCOL).model.estimator)
    estimator["head"]["out_channels"] = len(given.labels.skeleton.names)
    return estimator


def _datasets_of(config: Config) -> Iterator[Spec]:
    """Those that read the work folder's files."""
    streams = config.train_dataloader.dataset
    loaders = (config.get(name) for name in ("val_dataloader", "test_dataloader"))
    yield from filter(None, (streams.labeled, streams.get("unlabeled"), *(one and one.dataset for one in loaders)))


def _set_model(config: Config, given: Given, plan: Plan, has_pool: bool) -> None:
    recipe_file, base = given.options.recipe if has_pool else recipes()["supervised"], given.base
    recipe = read_config(recipe_file)
    with expecting("as a recipe, which sets `recipe = dict(type=...)`", recipe_file):
        config.model.update(recipe["recipe"], **(recipe.get("going_on", {}) if given.earlier else {}))
    imports = [*config.custom_imports.imports, *custom_imports(recipe), *(base.imports if base else ())]
    config.custom_imports.imports = list(dict.fromkeys(imports))
    config.model.estimator = estimator_of(given)
    if plan.locator and not base:  # on upright crops it doubles the time, and gains next to nothing
        config.model.estimator.test_cfg.flip_test = False
    if base and base.checkpoint:
        config.load_from = str(base.checkpoint)
        config.optim_wrapper.optimizer.lr = GOING_ON_LR if given.earlier else ADAPTING_LR
    config.model.input_size = plan.input_size


def _set_data(config: Config, folder: WorkFolder, given: Given, plan: Plan) -> None:
    padding = 1.0 if plan.whole_frames else given.base.padding if given.base else BOX_PADDING
    labeled, val, pool = (folder.file_of(role) for role in ROLES)
    if plan.locator:
        labeled, val = folder.crops_of("labeled"), folder.crops_of("val")
    evaluated, streams = val if val.exists() else labeled, config.train_dataloader.dataset
    for dataset, file in zip(_datasets_of(config), (labeled, pool, evaluated, evaluated), strict=True):
        dataset.update(data_root=str(folder.data), data_prefix=dict(img=""), ann_file=file.name)
        for step in dataset["pipeline"]:
            if step.type == "GetBBoxCenterScale":
                step.padding = padding
            elif step.type == "RandomWarp":
                step.mirror *= given.labels.skeleton.mirror
                # Teachers are best on upright views, where subjects have an upright.
                step.rotate = plan.rotation / (3 if file == pool and plan.rotation < 180 else 1)
    if plan.locator and plan.locator.most > 1:
        streams.labeled.pipeline.insert(2, dict(type="Neighbour", rotate=180 if plan.locator.body.turns else 15))
    if given.bits:
        streams.bits = given.bits
    if not pool.exists():
        del streams["unlabeled"]
        share = config.train_dataloader.sampler.pop("unlabeled_share")
        config.train_dataloader.batch_size = round(config.train_dataloader.batch_size * (1 - share))
    for metric in (config.val_evaluator, config.test_evaluator[0]):
        metric.update(asdict((given.val or given.labels).scoring))
    if not val.exists():
        config.val_cfg = config.val_dataloader = config.val_evaluator = None
