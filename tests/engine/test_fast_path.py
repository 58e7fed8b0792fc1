"""The fast path changes no result, and does nothing that would make a GPU wait for its host."""

import copy

import pytest
import torch
import torch.nn.functional as F
from support import ACCEPT_ALL, METHODS, gradient, ready, tiny_config
from torch.nn.utils import parameters_to_vector
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map

from mmpose_semi.engine.cpu import step_in_memory_order

WAITING = ("_local_scalar_dense", "nonzero", "masked_select", "unique", "lift_fresh", "equal", "linalg_inv")


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        shapes = tree_map(
            lambda x: (tuple(x.shape), str(x.dtype)) if isinstance(x, torch.Tensor) else x, (args, kwargs)
        )
        self.calls.append((str(operator), str(shapes)))
        return operator(*args, **(kwargs or {}))


@pytest.mark.parametrize("name", METHODS)
def test_a_step_reads_nothing_back_and_is_the_same_program_every_time(name, figures, tmp_path):
    """Which is what a CUDA graph needs: the same operators, shapes and constants, whatever the data and the step."""
    runner, _ = ready(tiny_config(name, figures, tmp_path, steps=100))
    loop, programs = runner.train_loop, []
    for step, canvases in zip(range(60, 63), loop.dataloader.from_step(60), strict=False):
        loop._seed(step)
        runner.model.progress.fill_(step / 100)
        runner.model.refresh(step, loop.read_unlabeled)
        with Recorder() as recorder:
            loop.log.add(step, *loop._passes(torch.ones(()), *canvases))
        programs.append(recorder.calls)
    assert programs[1] == programs[2]
    assert [call for call in programs[1] if any(word in call[0] for word in WAITING)] == []
    assert [call for call in programs[1] if call[0].startswith("aten.index") and "bool')]" in call[1]] == []


@pytest.mark.parametrize("name", METHODS)
def test_losses_and_gradients_match_one_plain_float32_backward(name, figures, tmp_path):
    config = tiny_config(name, figures, tmp_path, steps=30, train_dataloader__batch_size=8, **ACCEPT_ALL.get(name, {}))
    config.update(val_cfg=None, val_dataloader=None, val_evaluator=None)
    config.optim_wrapper.optimizer.lr = 0.02
    runner, batch = ready(config)
    runner.train()  # untrained maps are flat, and their peaks would be decided by rounding

    plain = copy.deepcopy(runner.model).to(memory_format=torch.contiguous_format)
    plain.precision = "float32"
    torch.manual_seed(0)
    expected = sum(term for terms in plain.losses(batch) for term in terms.values())
    expected.backward()
    for precision, tolerance, cosine in (("float32", 1e-5, 0.99999), ("bfloat16", 0.03, 0.9)):
        fast = copy.deepcopy(runner.model)
        fast.precision = precision
        torch.manual_seed(0)
        terms, _ = fast.backward_step(batch, torch.ones(()))
        assert sum(terms.values()).item() == pytest.approx(expected.item(), rel=tolerance)
        assert torch.cosine_similarity(gradient(fast), gradient(plain), dim=0) > cosine


def test_sspcms_loss_is_the_papers_equation(figures, tmp_path):
    """Written out in plain torch, with the occlusion and the warp off."""
    still = dict(model__occlusion=None, model__hard_warp=dict(rotate=0, scale=0), model__precision="float32")
    runner, batch = ready(tiny_config("sspcm", figures, tmp_path, model__unlabeled_weight=1, **still))
    method, task = runner.model, runner.model.task
    task.labeled_view = task.easy_view = task.plain_view
    for net in method.nets.values():
        torch.nn.init.normal_(net.head.final_layer.weight, std=0.05)
    method.phase = "corrected"

    def maps(name, view):
        preprocessor = method.nets[name].data_preprocessor
        return method.nets[name]((view.images - preprocessor.mean) / preprocessor.std, None)

    x, u = task.plain_view(batch.labeled.canvas), task.plain_view(batch.unlabeled.canvas)
    (truth,), _ = method.codec.encode(x.locate(batch.labeled.pose))
    a, b, old_a, old_b = (maps(name, u).detach() for name in ("a", "b", "earlier_a", "earlier_b"))
    fused, cell = torch.zeros_like(a), torch.tensor(method.codec.cell[::-1])
    for i in range(len(a)):
        for k in range(a.shape[1]):
            pairs = [(p[i, k], q[i, k]) for p, q in ((a, b), (old_a, b), (a, old_b), (old_a, old_b))]
            peaks = [[torch.tensor(divmod(int(h.argmax()), h.shape[1])) for h in pair] for pair in pairs]
            gaps = [float(((p - q) * cell).norm()) for p, q in peaks]
            fused[i, k] = sum(pairs[gaps.index(min(gaps))]) / 2
    confidence = (a.amax((2, 3), True) + b.amax((2, 3), True)) / 2
    method.min_confidence = float(confidence.median()) + 1e-6
    mask = confidence > method.min_confidence
    expected = 0.5 * sum(F.mse_loss(maps(name, x), truth) for name in "abc")
    expected += sum(
        (mask * (maps(name, u) - target)).square().mean() for name, target in zip("abc", (b, a, fused), strict=True)
    )
    parameters = [p for name in "abc" for p in method.nets[name].parameters()]
    wanted = parameters_to_vector(g.contiguous() for g in torch.autograd.grad(expected, parameters))

    terms, _ = method.backward_step(batch, torch.ones(()))
    assert sum(terms.values()).item() == pytest.approx(expected.item(), rel=1e-5)
    assert (gradient(method) - wanted).norm() < 1e-3 * wanted.norm()


def test_accumulation_averages_the_steps_gradients(figures, tmp_path):
    options = dict(steps=2, optim_wrapper=dict(_delete_=True, accumulative_counts=2, optimizer=dict(type="SGD", lr=1)))
    runner, _ = ready(tiny_config("cons", figures, tmp_path, param_scheduler=None, **options))
    plain, loop = copy.deepcopy(runner.model), runner.train_loop
    for step, canvases in enumerate(loop.dataloader.from_step(0)):
        loop._seed(step)
        plain.backward_step(plain.task.batch(*canvases), torch.tensor(0.5))
    runner.train()
    before, after = (torch.cat([p.flatten() for p in method.parameters()]) for method in (plain, runner.model))
    torch.testing.assert_close(after, before - gradient(plain))


def test_stepping_in_memory_order_changes_neither_weights_nor_optimiser_state():
    plain = torch.nn.Sequential(torch.nn.Conv2d(16, 32, 3), torch.nn.Conv2d(32, 16, 1))
    nets = [copy.deepcopy(plain).to(memory_format=torch.channels_last) for _ in range(2)]
    optimizers = [torch.optim.AdamW(net.parameters(), lr=0.1, fused=True) for net in nets]
    step_in_memory_order(optimizers[1])
    for images in torch.randn(3, 2, 16, 5, 5):
        for net, optimizer in zip(nets, optimizers, strict=True):
            net(images).square().mean().backward()
            optimizer.step()
            optimizer.zero_grad(set_to_none=False)
    torch.testing.assert_close(*(net.state_dict() for net in nets), rtol=0, atol=0, check_stride=True)
    torch.testing.assert_close(*(optimizer.state_dict()["state"] for optimizer in optimizers), check_stride=True)
