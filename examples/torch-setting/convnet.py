"""Runs a small convolutional network with each setting that convnet.toml lists."""

import copy
from functools import partial

import torch
from torch import nn

import accelkit


def infer(network: nn.Module, parts: list[torch.Tensor]) -> torch.Tensor:
    return torch.cat([network(part) for part in parts]).float().contiguous()


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.backends.cudnn.allow_tf32 = False  # Otherwise float32 on a GPU has only 10 bits.
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Conv2d(3, 32, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(32, 64, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(64, 8, 1),
    ).to(device)
    images = torch.randn(16, 3, 64, 64, device=device)
    expected = copy.deepcopy(network).double()(images.double()).float()

    for trial in accelkit.trials():
        is_last = trial.parameters["channels_last"]
        form = {
            "dtype": getattr(torch, trial.parameters["precision"]),
            "memory_format": torch.channels_last if is_last else torch.contiguous_format,
        }
        parts = list(images.to(**form).split(trial.parameters["images_at_once"]))
        call = partial(infer, copy.deepcopy(network).to(**form), parts)
        trial.measure(call, output=accelkit.RETURNED, expected=expected, inputs=[images])


if __name__ == "__main__":
    main()
