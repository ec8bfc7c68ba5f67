"""The self-critical policy gradient, and the mixed loss of Paulus et al. (2017)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fastnlg.base.errors import warn
from fastnlg.base.extras import import_extra
from fastnlg.base.settings import check_integer, check_number

if TYPE_CHECKING:
    from torch import Tensor

ROUNDING = 0.1  # How far above 0 a log probability may come out in half precision.


def self_critical_loss(
    log_probs: Tensor,
    rewards: Any,
    mask: Any = None,
    *,
    greedy_rewards: Any = None,
    samples: int | None = None,
    reference_log_probs: Tensor | None = None,
    reference_mask: Any = None,
    gamma: float = 0.9984,
) -> Tensor:
    """The mean over samples of (baseline - reward) x the sample's summed log probability.

    The baseline is the reward of the input's greedy output, or without `greedy_rewards` the mean
    reward of the input's other samples. A sample adds nothing if its reward or baseline is NaN.

    Args:
        log_probs: Of the sampled tokens: [samples, length], in which an input's samples are
            consecutive, or [inputs, samples, length], or [samples] if already summed.
        rewards: From `Reward.per_sample`. Or from `Reward.per_token`: then each token is credited
            with the gains from its own step on, less the baseline's from that step on.
        mask: The steps that count, as `TokenBatch.mask` gives them.
        greedy_rewards: For each input, and per token if `rewards` are.
        samples: How many each input has, where no shape says so.
        reference_log_probs: Of the references' tokens, under teacher forcing. With them the loss
            is gamma x the above + (1 - gamma) x a reference's mean summed negative log probability.
        reference_mask: The steps of the references that count.
        gamma: The default is that of Paulus et al. (2017), whose outputs were summaries.

    With rewards of 1 and 0 for two samples, whose log probabilities sum to -3 and -1::

        log_probs = torch.tensor([[-1.0, -2.0], [-1.0, 0.0]])
        self_critical_loss(log_probs, [1.0, 0.0], samples=2)  # (3 - 1) / 2
    """
    torch = import_extra("torch", "neural", "self_critical_loss")
    check_number("gamma", gamma, 0, 1)
    steps = _counted(log_probs, mask, "mask")
    steps = steps[:, None] if steps.ndim == 1 else steps

    returns = _as_floats(rewards, steps)
    per_token = mask is not None and log_probs.ndim > 1 and returns.shape == steps.shape
    if not (per_token or returns.shape == steps.shape[:-1]) or not steps.shape[:-1].numel():
        raise ValueError(
            f"log_probs has the shape {tuple(log_probs.shape)} and rewards {tuple(returns.shape)}; "
            "pass a reward for each sample, or one for each token together with a mask"
        )
    greedy = None if greedy_rewards is None else _as_floats(greedy_rewards, steps)
    if greedy is not None and greedy.ndim != 1 + per_token:
        wanted = "[inputs, length], as the rewards are per token" if per_token else "[inputs]"
        raise ValueError(f"greedy_rewards has the shape {tuple(greedy.shape)}; pass {wanted}")

    inputs, count = _grouping(steps, greedy, samples)
    returns = (_to_go(returns) if per_token else returns).reshape(inputs, count, -1)
    if greedy is None:
        others = (~returns.isnan()).sum(1, keepdim=True) - 1
        baseline = (returns.nansum(1, keepdim=True) - returns) / others
    elif per_token:
        to_go = _to_go(greedy)
        baseline = torch.nn.functional.pad(to_go, (0, steps.shape[-1] - to_go.shape[-1]))[:, None]
        baseline = baseline + 0 * to_go[:, None, :1]  # Keeps NaN past the greedy output's end.
    else:
        baseline = greedy[:, None, None]
    advantages = (returns - baseline).nan_to_num(nan=0.0)
    loss: Tensor = -(advantages * steps.reshape(inputs, count, -1)).sum(-1).mean()

    if reference_log_probs is None:
        return loss
    likelihoods = _counted(reference_log_probs, reference_mask, "reference_mask")
    likelihoods = likelihoods.sum(-1) if likelihoods.ndim > 1 else likelihoods
    return gamma * loss - (1 - gamma) * likelihoods.mean()


def _counted(log_probs: Tensor, mask: Any, name: str) -> Tensor:
    """With 0 outside the mask, even in place of -inf, and in at least single precision."""
    import torch

    if not isinstance(log_probs, torch.Tensor) or not 1 <= log_probs.ndim <= 3:
        raise TypeError("log probabilities must be a torch tensor of [samples, length]")
    log_probs = log_probs.to(torch.promote_types(log_probs.dtype, torch.float32))
    if mask is not None:
        mask = torch.as_tensor(mask, device=log_probs.device).bool()
        if mask.shape != log_probs.shape:
            raise ValueError(
                f"{name} has the shape {tuple(mask.shape)} but its log probabilities "
                f"{tuple(log_probs.shape)}; pass those of the chosen tokens, one for each step"
            )
        log_probs = log_probs.masked_fill(~mask, 0)
    if (log_probs > ROUNDING).any():
        warn(
            "self_critical_loss: some log probabilities are above 0; negate a cross-entropy, which "
            "would train the model to do worse, and take log_softmax of logits"
        )
    return log_probs


def _as_floats(values: Any, like: Tensor) -> Tensor:
    """None, as a reward gives it for text, becomes NaN."""
    import numpy as np
    import torch

    if not isinstance(values, torch.Tensor):
        values = np.array(values, np.float64)
    floats = torch.as_tensor(values, dtype=like.dtype, device=like.device).detach()
    if floats.isinf().any():
        raise ValueError("a reward is infinite; clip it, or pass NaN to leave its sample out")
    return floats


def _to_go(gains: Tensor) -> Tensor:
    return gains.flip(-1).cumsum(-1).flip(-1)


def _grouping(steps: Tensor, greedy: Tensor | None, samples: int | None) -> tuple[int, int]:
    """How many inputs there are, and how many samples each has."""
    total = steps.shape[:-1].numel()
    counts = set()
    if samples is not None:
        check_integer("samples", samples, 1)
        counts.add(samples)
    if steps.ndim == 3:
        counts.add(steps.shape[1])
    if greedy is not None:
        counts.add(total // len(greedy) if len(greedy) and total % len(greedy) == 0 else 0)
    elif counts <= {1}:
        raise ValueError(
            "there is no baseline; pass greedy_rewards, or draw several samples for each input "
            "and say how many with samples="
        )
    count = counts.pop()
    if counts or not count or total % count:
        raise ValueError(
            f"the {total} samples do not divide among the inputs as samples=, greedy_rewards and "
            "the shape of log_probs say; give every input equally many, one after another"
        )
    return total // count, count
