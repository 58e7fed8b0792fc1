"""Time stock mmpose, the bare network passes and every method, each through the Runner in a process of its own.

It reads COCO's layout from $MMPOSE_SEMI_DATA/coco, or from --coco. A pass unit is one forward pass of one stream's
batch; a pass with its backward is three. In float32 on a CPU, the bare passes are timed channels-last / channels-first.
"""

import argparse
import json
import os
import sys
import tempfile
import time
import timeit
from statistics import median
from typing import Any

import torch
from benchmarks.measuring import METHODS, bundled_config, hardware, in_new_process, now, peak_gb, stock_twin
from benchmarks.result_tables import markdown_table
from mmengine import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmpose_semi.bundled import configs_folder
from mmpose_semi.engine.teacher_hook import unwrapped

GPU = torch.cuda.is_available()
PERIOD = 20 if GPU else 2
"""Steps between snapshots or relabellings, so that the timed steps include them."""
WARM_UP = 2 * PERIOD if GPU else PERIOD
"""On a GPU, SSPCM captures its second graph after its first snapshot."""
STOCK_AUGMENT = [dict(type="RandomFlip"), dict(type="RandomBBoxTransform")]
LAYOUTS = dict(bare_channels_first=torch.contiguous_format, bare=torch.channels_last)
"""Of the bare passes. Ours comes last, so that the networks are left in it. The other can win only in float32."""
ONE_RANK = dict(RANK="0", LOCAL_RANK="0", WORLD_SIZE="1", MASTER_ADDR="127.0.0.1", MASTER_PORT="0")
Pass = tuple[torch.nn.Module, torch.Size, bool]


class Stopwatch(Hook):
    """Times whole periods after the warm-up, until ``seconds`` are spent, and notes the passes of the last."""

    priority = "LOWEST"

    def __init__(self, seconds: float, check_sync: bool) -> None:
        self.passes: list[Pass] = []
        self.periods: list[float] = []
        self.seconds, self.check_sync, self.waited, self.memory = seconds, check_sync, 0.0, 0.0

    def before_train(self, runner: Runner) -> None:
        for net in getattr(unwrapped(runner), "nets", {"stock": runner.model}).values():

            def note(backbone: Any, inputs: Any, output: Any, net: torch.nn.Module = net) -> None:
                self.passes.append((net, inputs[0].shape, output[-1].requires_grad))

            net.backbone.register_forward_hook(note)

    def before_train_iter(self, runner: Runner, *_: Any, **__: Any) -> None:
        if runner.iter >= WARM_UP:
            self.waited += time.perf_counter() - self.step_end
            # Relabelling ran in an earlier hook. A period's last step logs, which does wait for the GPU.
            if self.check_sync and (runner.iter + 1) % PERIOD:
                torch.cuda.set_sync_debug_mode("error")

    def after_train_iter(self, runner: Runner, *_: Any, **__: Any) -> None:
        if self.check_sync:
            torch.cuda.set_sync_debug_mode("default")
        if (runner.iter + 1) % PERIOD == 0:
            if runner.iter >= WARM_UP:
                self.periods.append(now() - self.start)
            runner.train_loop.stop_training = sum(self.periods) >= self.seconds
            self.last_passes, self.passes, self.start = self.passes, [], now()
        if runner.iter < WARM_UP or not GPU:  # on a GPU, each line of the log resets the peak
            self.memory = max(self.memory, peak_gb())
        self.step_end = time.perf_counter()


def bare_seconds(passes: list[Pass], dtype: torch.dtype, layout: torch.memory_format) -> float:
    """The same passes on constant input: no data, views, targets, optimiser, teachers' averaging or logging."""
    device = next(passes[0][0].parameters()).device
    shapes = {shape for _, shape, _ in passes}
    inputs = {shape: torch.randn(shape, device=device).to(dtype, memory_format=layout) for shape in shapes}
    for net, _, _ in passes:
        net.to(memory_format=layout)
    start = now()
    for net, shape, backward in passes:
        with torch.set_grad_enabled(backward), torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            output = net(inputs[shape], None)
        if backward:
            output.backward(torch.ones_like(output))
    return now() - start


def measure(name: str, precision: str, args: argparse.Namespace) -> dict[str, float]:
    is_stock = name == "stock"
    config = bundled_config("supervised" if is_stock else name.partition("-")[0], "coco-1k")
    config.model.estimator = Config.fromfile(configs_folder() / f"_base_/models/{args.model}.py").model.estimator
    config.model.estimator.backbone.init_cfg, config.train_dataloader.batch_size = None, 2 * args.batch
    streams = config.train_dataloader.dataset
    evaluated = config.val_dataloader.dataset, config.test_dataloader.dataset
    for dataset in (streams.labeled, streams.unlabeled, streams.truth, *evaluated):
        dataset.data_root = args.coco or dataset.data_root
    if is_stock:
        config = stock_twin(config, STOCK_AUGMENT, 10**5)
        config.optim_wrapper.type = "AmpOptimWrapper" if precision == "amp" else "OptimWrapper"
    else:
        config.model.update({key: PERIOD for key in ("snapshot_interval", "relabel_interval") if key in config.model})
        config.model.update(precision=precision, **(dict(start=0, finish=0) if name.startswith("default") else {}))
        config.train_cfg.update(max_iters=10**5, cuda_graph=not name.endswith("-eager"))
        config.train_cfg.cache_gb = args.cache_gb
    if name.endswith("-nccl"):
        os.environ.update(ONE_RANK)
        config.launcher = "pytorch"
    config.train_cfg.val_begin, config.default_hooks.checkpoint = 10**9, None
    config.default_hooks.logger.interval, config.log_level = PERIOD, "ERROR"

    with tempfile.TemporaryDirectory() as config.work_dir:
        runner = Runner.from_cfg(config)
        runner.register_hook(watch := Stopwatch(args.seconds, check_sync=GPU and not is_stock))
        runner.train()
        passes, memory = watch.last_passes, watch.memory
        units = sum(shape[0] * (3 if backward else 1) for _, shape, backward in passes) / args.batch / PERIOD
        result = dict(
            step=median(watch.periods) / PERIOD,
            units=units,
            memory=memory,
            between_steps=watch.waited / sum(watch.periods),
        )
        if not is_stock and (not GPU or name.endswith("-eager")):  # a graph's passes call no hooks
            dtype = unwrapped(runner).dtype_on(runner.train_loop.device)
            for key, layout in LAYOUTS.items() if dtype == torch.float32 and not GPU else [*LAYOUTS.items()][1:]:
                result[key] = median(bare_seconds(passes, dtype, layout) for _ in watch.periods) / PERIOD
        if name in ("stock", "cons"):  # one network each
            runner._has_loaded = True
            for part, loop in (("validation", runner.val_loop), ("test", runner.test_loop)):
                result[part] = min(timeit.repeat(loop.run, timer=now, number=1, repeat=2))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--coco", help="a folder in COCO's layout")
    parser.add_argument("--model", default="simple_res18", help="a name in configs/_base_/models, such as hrnet_w32")
    parser.add_argument("--batch", type=int, default=32 if GPU else 16, help="of each stream")
    parser.add_argument("--seconds", type=float, default=5, help="to time each case for, at least")
    parser.add_argument("--cache-gb", type=float, default=0, help="0: decode at every step, as for all of COCO")
    parser.add_argument("--methods", nargs="+", default=METHODS, help="on a GPU, also as NAME-eager and NAME-nccl")
    parser.add_argument("--precisions", nargs="+", default=["auto", "float32"])
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.measure:
        print(json.dumps(measure(*args.measure, args)))
        return

    cases = [("stock", "float32"), *([("stock", "amp")] if GPU else [])]
    names = [method + kind for method in args.methods for kind in (("", "-eager", "-nccl") if GPU else ("",))]
    cases += [(name, precision) for precision in args.precisions for name in names]
    report({case: in_new_process(*sys.argv[1:], "--measure", *case) for case in cases}, args)


def report(results: dict[tuple[str, str], dict[str, float]], args: argparse.Namespace) -> None:
    stock = [found["step"] / found["units"] for (name, _), found in results.items() if name == "stock"]
    rows = []
    for (name, precision), found in results.items():
        eager = results.get((f"{name.partition('-')[0]}-eager", precision), found)
        units = eager["units"]
        speedups = " / ".join(f"{unit * units / found['step']:.2f}x" for unit in stock)
        bare = " / ".join(f"{found['step'] / eager[key] - 1:+.0%}" for key in reversed(LAYOUTS) if key in eager)
        figures = f"{units:.1f}", f"{found['step']:.3g}", speedups, bare, f"{found['between_steps']:.0%}"
        rows.append((name, precision, *figures, f"{found['memory']:.2f}"))
    header = "Units", "Step (s)", "Against stock, per unit", "Over bare passes", "Loading, relabelling", "Peak (GB)"
    print(f"{hardware()}\n{args.model}, batch {args.batch} + {args.batch}\n")
    print(markdown_table(("Method", "Precision", *header), rows), end="\n\n")
    for (name, precision), found in results.items():
        if "validation" in found:
            print(f"{name} ({precision}): validation {found['validation']:.2f} s, test {found['test']:.2f} s")
    if GPU:
        print("No step of ours waited for the GPU: torch's sync debug mode would have stopped it.")


if __name__ == "__main__":
    main()
