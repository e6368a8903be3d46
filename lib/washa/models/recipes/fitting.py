"""Gradient descent for `Network`."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
import torch

from washa.beyond.layers import Network
from washa.progress import progress


def new_network(widths: Sequence[int], taps: tuple[tuple[int, ...], ...], seed: int = 0) -> Network:
    """Return random layers; ``widths`` starts with the input's."""
    torch.manual_seed(seed)
    shapes = [(out, inputs * len(t)) for (inputs, out), t in zip(itertools.pairwise(widths), taps, strict=True)]
    weights = tuple((torch.randn(shape) / shape[1] ** 0.5 * 0.7).requires_grad_() for shape in shapes)
    return Network(taps, weights, tuple(torch.zeros(shape[0], 1, requires_grad=True) for shape in shapes))


def trainable(network: Network) -> Network:
    """Return a copy that gradients can move, whether the network holds tensors or NumPy arrays."""
    parts = network.weights, network.biases
    return Network(
        network.taps, *(tuple(torch.as_tensor(p).detach().clone().requires_grad_() for p in part) for part in parts)
    )


def fit(network: Network, loss: Callable[[], torch.Tensor], *, steps: int, rate: float, decay: float = 0.0) -> Network:
    """`fit_stack` for a single network."""
    return fit_stack([network], loss, steps=steps, rate=rate, decay=decay)[0]


def fit_stack(
    networks: Sequence[Network], loss: Callable[[], torch.Tensor], *, steps: int, rate: float, decay: float
) -> list[Network]:
    """Minimise ``loss``, which draws its own batch, and return the networks as NumPy arrays. Each feeds the next.

    The hidden layers move along their gradients' nearest orthogonal matrix (Muon): far fewer steps than Adam needs.
    """
    torch.set_flush_denormal(True)
    *hidden, last = (weight for network in networks for weight in network.weights)
    rest = [last, *(bias for network in networks for bias in network.biases)]
    adam, momenta, recent = torch.optim.Adam(rest), [torch.zeros_like(weight) for weight in hidden], []
    for step in progress(range(steps), what="training"):
        now = rate * min((step + 1) / 50, 1, 1.5 * (1 - step / steps))
        adam.param_groups[0]["lr"] = now / 3
        for parameter in (*hidden, *rest):
            parameter.grad = None
        (value := loss()).backward()
        adam.step()
        with torch.no_grad():
            for weight, momentum in zip(hidden, momenta, strict=True):
                momentum.lerp_(weight.grad, 0.1)
                weight.mul_(1 - now * decay).sub_(_orthogonal(weight.grad.lerp(momentum, 0.9)), alpha=now)
        recent.append(value.item())
        if (step + 1) % (steps // 10) == 0:
            print(f"step {step + 1} of {steps}: loss {np.mean(recent[-steps // 10 :]):.3f}", flush=True)
    return [
        Network(network.taps, *(tuple(p.detach().numpy() for p in part) for part in (network.weights, network.biases)))
        for network in networks
    ]


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    """Set a matrix's singular values to 1, but for the tiniest."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    values, vectors = torch.linalg.eigh(matrix @ matrix.T)
    return (vectors * (values.clip(0) + 1e-5 * values[-1] + 1e-30).rsqrt()) @ vectors.T @ matrix
