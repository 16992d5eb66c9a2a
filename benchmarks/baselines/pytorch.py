"""The worker for PyTorch's caching allocators. harness/workers.py describes what it is asked."""

import os
import statistics
import sys
import time

import torch

BATCH = 100
BUFFERS, LIVE = 1000, 8
MODULUS = (1 << 31) - 1


def median_nanos(size: int, millis: int) -> float:
    empty, uint8 = torch.empty, torch.uint8
    assert empty(size, dtype=uint8, pin_memory=True).is_pinned()
    times = []
    end = time.perf_counter_ns() + millis * 1_000_000
    while (start := time.perf_counter_ns()) < end:
        for _ in range(BATCH):
            empty(size, dtype=uint8, pin_memory=True)
        times.append((time.perf_counter_ns() - start) / BATCH)
    return statistics.median(times)


class Sizes:
    """The same sizes as VariedSizes.java, log-uniform from 64 KiB to 64 MiB."""

    def __init__(self) -> None:
        self.state = 1

    def draw(self) -> int:
        self.state = self.state * 48271 % MODULUS
        return int(65536 * 1024 ** (self.state / MODULUS))


def mean_nanos(sizes: list[int], live: list[torch.Tensor | None], pinned: bool) -> float:
    empty, uint8, device = torch.empty, torch.uint8, torch.device("cpu" if pinned else "cuda")
    start = time.perf_counter_ns()
    for i, size in enumerate(sizes):
        live[i % LIVE] = None
        live[i % LIVE] = empty(size, dtype=uint8, device=device, pin_memory=pinned)
    return (time.perf_counter_ns() - start) / len(sizes)


def empty_caches() -> None:
    torch._C._host_emptyCache()
    torch.cuda.empty_cache()


def varied(source: Sizes, pinned: bool) -> str:
    empty_caches()
    first, second = ([source.draw() for _ in range(BUFFERS)] for _ in range(2))
    live: list[torch.Tensor | None] = [None] * LIVE
    cold = mean_nanos(first, live, pinned)
    # Neither cache gives anything back by itself, so what it holds now is its peak.
    held = torch.cuda.host_memory_stats()["allocated_bytes.current"] if pinned else torch.cuda.memory_reserved()
    asked = max(sum(first[i : i + LIVE]) for i in range(BUFFERS))
    figures = f"cold={cold} held={held / asked} nanos={mean_nanos(second, live, pinned)}"
    live.clear()
    empty_caches()
    return figures


torch.zeros(1, device="cuda")
print(f"thread={os.getpid()}", flush=True)
sizes = Sizes()
for line in sys.stdin:
    name, size, millis = line.split()
    if name == "clear":
        sizes = Sizes()
        print(flush=True)
    elif name == "allocate":
        print(f"nanos={median_nanos(int(size), int(millis))}", flush=True)
    else:
        print(varied(sizes, name == "varied-pinned"), flush=True)
