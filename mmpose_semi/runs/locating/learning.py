"""The locator's training. It takes about a minute, so a run that is stopped in it begins it again."""

from collections.abc import Sequence

import numpy as np
import torch

from ...console import progress
from ...engine.cpu import keep_freed_memory
from ...models.estimator import resolve_precision
from ...models.locator_network import LocatorNetwork, locating_loss
from .scenes import Scene, Tiles

BATCH, RATE = 16, 6e-3
_NOWHERE = 1e4, 1e4, 0, 1


def learn_to_locate(
    groups: Sequence[Sequence[Scene]],
    turns: bool,
    steps: int,
    seed: int,
    device: torch.device,
    earlier: dict[str, torch.Tensor] | None = None,
) -> dict[str, torch.Tensor]:
    """The weights of a ``LocatorNetwork``, from the start or going on from ``earlier`` ones."""
    keep_freed_memory()
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        network = LocatorNetwork().to(device)
    if earlier:
        network.load_state_dict(earlier)
    optimizer = torch.optim.AdamW(network.parameters(), RATE, (0.9, 0.95), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 30, 1, 2 - 2 * step / steps))
    tiles, dtype = Tiles(groups, turns, seed), resolve_precision("auto", device)
    with progress("Training the locator") as update:
        for step in range(steps):
            pixels, subjects, complete = zip(*(tiles.draw() for _ in range(BATCH)), strict=True)
            places = np.tile(np.array(_NOWHERE, np.float32), (BATCH, max(map(len, subjects)), 1))
            for row, own in zip(places, subjects, strict=True):
                row[: len(own)] = own
            with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
                maps = network(torch.from_numpy(np.stack(pixels)).to(device).permute(0, 3, 1, 2).float())
            optimizer.zero_grad()
            locating_loss(maps, torch.from_numpy(places).to(device), torch.tensor(complete, device=device)).backward()
            optimizer.step()
            schedule.step()
            update(step + 1, steps)
    return {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
