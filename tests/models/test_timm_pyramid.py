import pytest
import timm
import torch
from mmpose.registry import MODELS
from safetensors.torch import save_file
from support import build_runner, options, tiny_config

import mmpose_semi
from mmpose_semi.errors import UserError
from mmpose_semi.models.backbones import timm_pyramid
from mmpose_semi.runs.teaching import timm_estimator

VIT, CONVNEXT = "timm/test_vit.r160_in1k", "timm/test_convnext.r160_in1k"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Stands in for Hugging Face's cache, with random weights."""

    def weights(name):
        if not (file := tmp_path / f"{name.removeprefix('timm/')}.safetensors").exists():
            save_file(timm.create_model(name.removeprefix("timm/")).state_dict(), file)
        return str(file)

    monkeypatch.setattr(timm_pyramid, "hub_weights", weights)
    return weights


@pytest.mark.parametrize("name", [VIT, CONVNEXT, "timm/test_resnet.r160_in1k", "timm/swin_tiny_patch4_window7_224"])
def test_any_model_gives_one_map_at_a_quarter(name):
    backbone = MODELS.build(dict(type="TimmPyramid", name=name, input_size=(64, 96), tokens=24, width=8))
    assert backbone(torch.zeros(2, 3, 96, 64))[0].shape == (2, 8, 24, 16)


def test_a_transformer_starts_from_its_weights_and_learns_more_slowly_further_down(hub, figures, tmp_path):
    config = tiny_config("supervised", figures, tmp_path / "run", steps=1, param_scheduler=[])
    config.model.estimator, config.model.input_size = timm_estimator(VIT), (64, 64)
    config.model.estimator.head.out_channels = 10
    runner = build_runner(config)
    runner.train()
    network, base = runner.model.nets.student, config.optim_wrapper.optimizer.lr
    rates = {weight: group["lr"] for group in runner.optim_wrapper.param_groups for weight in group["params"]}
    *_, before, last = blocks = network.backbone.trunk.model.blocks
    assert [rates[part.mlp.fc1.weight] for part in (before, last)] == pytest.approx([0.034 * base, 0.04 * base])
    assert rates[network.head.final_layer.weight] == base and blocks[0].mlp.fc1.weight not in rates
    assert torch.equal(blocks[0].mlp.fc1.weight, timm.models.load_state_dict(hub(VIT))["blocks.0.mlp.fc1.weight"])


def test_a_finished_run_never_needs_the_hub_again(hub, project, tmp_path, monkeypatch):
    settings = options(project, base=None, backbone=CONVNEXT, input_size=(64, 64), work_dir=tmp_path / "run")
    mmpose_semi.train(**settings)
    monkeypatch.delattr(timm_pyramid, "hub_weights")
    mmpose_semi.train(**settings, resume=True)
    assert len(mmpose_semi.load(tmp_path / "run").predict(project / "clip.mp4")) == 13


def test_a_model_that_is_unknown_or_out_of_reach_is_named(project, tmp_path, monkeypatch):
    settings = options(project, base=None, input_size=(64, 64), work_dir=tmp_path)
    with pytest.raises(UserError, match="timm/nonesuch: not a model of timm"):
        mmpose_semi.train(**settings, backbone="timm/nonesuch")
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_: 1 / 0)
    with pytest.raises(UserError, match=f"{CONVNEXT}: its weights are not in .*hf download {CONVNEXT}"):
        mmpose_semi.train(**settings, backbone=CONVNEXT)
