"""A training loop with known counts: train.py [fork | spawn | ranks]."""

import gc
import sys
import time

import torch

STEPS = 5


class SlowSamples(torch.utils.data.Dataset):
    def __len__(self):
        return 2 * STEPS

    def __getitem__(self, index):
        time.sleep(0.005)
        return torch.full((8,), float(index)).cos()


def main(mode=None):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Tanh(), torch.nn.Linear(8, 1))
    if mode == "ranks":
        torch.distributed.init_process_group("gloo")
        model = torch.nn.parallel.DistributedDataParallel(model)
        for _ in range(torch.distributed.get_rank() + 1):
            torch.ones(1).erf()
    workers = {"num_workers": 2, "multiprocessing_context": mode}
    loader = torch.utils.data.DataLoader(
        SlowSamples(), batch_size=2, **(workers if mode in ("fork", "spawn") else {})
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for batch in loader:
        with torch.autograd.profiler.record_function("step"):
            optimizer.zero_grad()
            loss = model(batch).square().mean()
            loss.backward()
            optimizer.step()
    gc.collect()
    print(loss.item(), torch.cuda.is_initialized(), torch.autograd._profiler_enabled())
    if mode == "ranks":
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
