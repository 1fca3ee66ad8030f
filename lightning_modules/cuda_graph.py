"""Replay a whole training step as one CUDA graph. Face-sized networks otherwise wait on kernel launches."""

from collections import Counter
from collections.abc import Callable, Hashable

import torch
from torch import Tensor

Tensors = dict[str, Tensor]
WARMUP_STEPS = 2


class GraphedStep:
    """Run a step eagerly a few times, so that libraries and optimisers allocate their state, then record it."""

    def __init__(self, step: Callable[[Tensors], Tensors]) -> None:
        self.step = step
        self.stream, self.pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self.eager_steps: Counter[Hashable] = Counter()
        self.recorded: dict[Hashable, tuple[torch.cuda.CUDAGraph, Tensors, Tensors]] = {}

    def __call__(self, batch: Tensors, phase: Hashable) -> Tensors:
        """Take one step. The figures that it returns hold until the next call."""
        key = (phase, *(tensor.shape for tensor in batch.values()))
        if self.eager_steps[key] < WARMUP_STEPS:
            self.eager_steps[key] += 1
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                figures = self.step(batch)
            torch.cuda.synchronize()
            return figures
        if key not in self.recorded:
            graph, inputs = torch.cuda.CUDAGraph(), {name: tensor.clone() for name, tensor in batch.items()}
            with torch.cuda.graph(graph, pool=self.pool, stream=self.stream, capture_error_mode="thread_local"):
                self.recorded[key] = graph, inputs, self.step(inputs)
        graph, inputs, figures = self.recorded[key]
        for name, tensor in batch.items():
            inputs[name].copy_(tensor)
        graph.replay()
        return figures
