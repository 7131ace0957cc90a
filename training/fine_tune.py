"""Fine-tune the reader on the training pairs, and write its adapters into the package."""

import random
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from benchmarks.data import parser
from training.network import Network
from training.pairs import Labelled, labelled_pairs
from wordmover_engine.reader import published
from wordmover_engine.reader.inputs import MOST_PIECES, Cutter
from wordmover_engine.reader.location import ADAPTERS

_BATCH = 32
_RATE, _WARM_UP = 1e-3, 0.06
_SMOOTHING = 0.02


def batches(pairs: list[Labelled], cutter: Cutter, draw: random.Random) -> Iterator[tuple[Tensor, Tensor]]:
    """Ids and labels, with the sides swapped at random. Pairs of like length go together, to save padding."""
    turned = [pair.swapped() if draw.random() < 0.5 else pair for pair in pairs]
    cut = [(cutter.pair(pair.text_a, pair.text_b), pair.label) for pair in turned]
    cut = sorted((one for one in cut if len(one[0]) <= MOST_PIECES), key=lambda one: len(one[0]) + draw.random())
    groups = [cut[start : start + _BATCH] for start in range(0, len(cut), _BATCH)]
    for group in draw.sample(groups, len(groups)):
        pieces, labels = zip(*group, strict=True)
        yield pad_sequence(list(map(torch.tensor, pieces)), batch_first=True), torch.tensor(labels)


def tuning_loss(network: Network, pairs: list[Labelled], cutter: Cutter) -> float:
    network.eval()
    with torch.no_grad():
        losses = [
            torch.nn.functional.cross_entropy(network(ids), labels, reduction="sum")
            for ids, labels in batches(pairs, cutter, random.Random(0))
        ]
    return float(sum(losses)) / len(pairs)


def fine_tune(training: list[Labelled], tuning: list[Labelled], epochs: int) -> Network:
    torch.manual_seed(0)
    network, cutter, draw = Network(), Cutter(published.download("tokenizer.json")), random.Random(0)
    optimiser = torch.optim.AdamW(network.parameters(), _RATE, fused=True)
    steps = epochs * (len(training) // _BATCH + 1)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), (steps - step) / ((1 - _WARM_UP) * steps))
    )
    for epoch in range(1, epochs + 1):
        started = time.monotonic()
        network.train()
        for ids, labels in batches(training, cutter, draw):
            torch.nn.functional.cross_entropy(network(ids), labels, label_smoothing=_SMOOTHING).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        loss = tuning_loss(network, tuning, cutter)
        print(f"epoch {epoch}: loss {loss:.3f} on the tuning pairs, {time.monotonic() - started:.0f} s", flush=True)
    return network


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--epochs", type=int, default=3)
    arguments.add_argument("--output", type=Path, default=ADAPTERS)
    options = arguments.parse_args()
    training, tuning = ([pair.as_read() for pair in labelled_pairs(options.data, split)] for split in ("train", "tune"))
    save_file(fine_tune(training, tuning, options.epochs).exported(), options.output)


if __name__ == "__main__":
    main()
