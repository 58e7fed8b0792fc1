"""The model that a run starts from, where that is not the bundled ResNet-18."""

import difflib
from dataclasses import dataclass
from pathlib import Path

from mmengine.runner import load_state_dict
from torch import nn

from ..codecs import build_codec, build_estimator
from ..console import quietly
from ..datasets.pipelines import Spec, TrainingPipeline
from ..errors import UserError, one_line
from ..formats.files import PathLike, expecting, require_file
from ..models.config_files import custom_imports, plain_values, read_config, without_pretrained
from ..models.weights import loading_into, read_weights
from ..stock_tools import stock_tool


@dataclass(frozen=True)
class Base:
    """A user's own mmpose model, or the export of an earlier run."""

    estimator: Spec
    input_size: tuple[int, int]
    padding: float
    checkpoint: Path | None
    imports: list[str]

    @classmethod
    def read(cls, config: PathLike, checkpoint: PathLike | None) -> "Base":
        base = read_config(stock_config(config))
        with expecting("as the config of a top-down mmpose model", config):
            estimator = plain_values(base.model.get("estimator", base.model))
            network = _trainable(estimator, config)
            width, height = estimator["head"]["decoder"]["input_size"]
            steps = (base.get("test_dataloader") or {}).get("dataset", {}).get("pipeline", ())
            padding = TrainingPipeline.read(step for step in steps if step["type"] == "GetBBoxCenterScale").padding
        if checkpoint:
            _check_weights(network, checkpoint)
        return cls(
            without_pretrained(estimator) if checkpoint else estimator,
            (width, height),
            padding,
            require_file(checkpoint).absolute() if checkpoint else None,
            custom_imports(base),
        )


def stock_config(name: PathLike) -> PathLike:
    """A file, or else a config that mmpose ships: ``mmpose::PATH``, or the name of its file as in the model zoo."""
    if Path(name).exists():
        return name
    configs, text = stock_tool("train").parents[1] / "configs", str(name)
    if text.startswith("mmpose::"):
        return configs / text.removeprefix("mmpose::")
    if Path(text).name != text or text.endswith(".py"):
        return name
    known = {path.stem: path for path in configs.rglob("*.py")}
    if text not in known:
        near = ", ".join(difflib.get_close_matches(text, known)) or "a config file"
        raise UserError(f"{text}: no such file, and no model of that name in mmpose. Try {near}.")
    return known[text]


def _trainable(estimator: Spec, config: PathLike) -> nn.Module:
    try:
        with quietly():
            build_codec(network := build_estimator(estimator))
        return network
    except UserError:
        raise
    except Exception as error:  # a model's code can fail in any way
        first_sentence = one_line(error.args[0] if error.args else error).partition(". ")[0]
        raise UserError(
            f"{config}: its model cannot be built ({first_sentence}). "
            "Correct it, or name the module that it needs in custom_imports."
        ) from error


def _check_weights(network: nn.Module, checkpoint: PathLike) -> None:
    """The head may differ, as it does for a new skeleton. A method's own checkpoint names its networks first."""
    weights = {
        f"backbone.{rest}": value
        for name, value in read_weights(checkpoint).items()
        if (rest := name.partition("backbone.")[2])
    }
    with quietly(), loading_into(network.get_submodule("backbone"), checkpoint, "the backbone"):
        load_state_dict(network, weights)
