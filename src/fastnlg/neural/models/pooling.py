"""From token vectors to a sentence's vector, as the files of sentence-transformers prescribe."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from fastnlg.base.digests import fingerprint
from fastnlg.base.settings import check_choice
from fastnlg.neural.engine.weights import Origin, import_torch


def _by_position(vectors: Any) -> Any:
    weights = vectors.new_ones(len(vectors)).cumsum(0)
    return weights @ vectors / weights.sum()


# By name: the flag of older configurations, which join modes in this order, and the function.
MODES: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "cls": ("cls_token", lambda vectors: vectors[0]),
    "max": ("max_tokens", lambda vectors: vectors.amax(0)),
    "mean": ("mean_tokens", lambda vectors: vectors.mean(0)),
    "mean_sqrt_len_tokens": ("mean_sqrt_len_tokens", lambda v: v.sum(0) / len(v) ** 0.5),
    "weightedmean": ("weightedmean_tokens", _by_position),
    "lasttoken": ("lasttoken", lambda vectors: vectors[-1]),
}


@dataclass(frozen=True)
class Pooling:
    """How a model wants its text prepared and its vectors pooled. By default, the plain mean."""

    modes: Sequence[str] = ("mean",)
    steps: Sequence[Callable[[Any], Any]] = ()
    digests: Sequence[str] = ()  # Of the dense layers among the steps.
    max_length: int | None = None
    lowercase: bool = False
    prompt: str = ""

    @classmethod
    def read(cls, origin: Origin | None) -> Pooling:
        if origin is None or not (modules := _json(origin, "modules.json")):
            return cls()
        text = _json(origin, "sentence_bert_config.json")
        model = _json(origin, "config_sentence_transformers.json")
        prompt = model.get("prompts", {}).get(model.get("default_prompt_name"), "")
        modes, steps, digests = ["mean"], [], []
        for module in modules:
            kind, path = module["type"].rpartition(".")[2], module["path"]
            config = _json(origin, f"{path}/config.json") if kind in ("Pooling", "Dense") else {}
            if kind == "Pooling" and config and (config.get("include_prompt", True) or not prompt):
                modes = _modes(config)
            elif kind == "Dense" and config and not config.get("use_residual"):
                step, digest = _dense(origin, path, config)
                steps.append(step)
                digests.append(digest)
            elif kind == "Normalize":
                steps.append(partial(import_torch().nn.functional.normalize, dim=-1))
            elif kind != "Transformer":
                raise ValueError(
                    f"{origin.name!r} has a {kind} module that is incomplete or not supported; "
                    "pass pooling= to use its transformer alone"
                )
        lowercase = bool(text.get("do_lower_case"))
        return cls(modes, steps, digests, text.get("max_seq_length"), lowercase, prompt)

    @property
    def signature(self) -> str:
        prompt = [f"prompt-{fingerprint(self.prompt.encode())}"] if self.prompt else []
        dense = [f"dense-{digest}" for digest in self.digests]
        return "+".join([*self.modes, *dense, *prompt, *["lowercase"] * self.lowercase])

    def prepare(self, text: str) -> str:
        whole = self.prompt + text if (text := text.strip()) else ""
        return whole.lower() if self.lowercase else whole

    def pool(self, vectors: Any) -> Any:
        """One window's vector, on the CPU."""
        pooled = import_torch().cat([MODES[mode][1](vectors) for mode in self.modes]).cpu()
        for step in self.steps:
            pooled = step(pooled)
        return pooled


def _json(origin: Origin, name: str) -> Any:
    return {} if (path := origin.file(name)) is None else json.loads(path.read_bytes())


def _modes(config: dict[str, Any]) -> list[str]:
    flagged = [mode for mode, (flag, _) in MODES.items() if config.get(f"pooling_mode_{flag}")]
    modes = config.get("pooling_mode") or flagged or "mean"
    listed: list[str] = [modes] if isinstance(modes, str) else modes
    for mode in listed:
        check_choice("the model's pooling mode", mode, MODES)
    return listed


def _dense(origin: Origin, path: str, config: dict[str, Any]) -> tuple[Callable[[Any], Any], str]:
    from safetensors.torch import load_file

    torch = import_torch()
    if file := origin.file(f"{path}/model.safetensors"):
        state = load_file(file)
    elif file := origin.file(f"{path}/pytorch_model.bin"):
        state = torch.load(file, map_location="cpu", weights_only=True)
    else:
        raise ValueError(f"{origin.name!r} has no weights in {path}; copy the whole model")
    activation = config.get("activation_function", "Tanh").rpartition(".")[2]
    check_choice("the dense layer's activation", activation, ("Identity", "Tanh", "ReLU", "GELU"))
    weight, activate = state["linear.weight"].float(), getattr(torch.nn, activation)()
    bias = state["linear.bias"].float() if "linear.bias" in state else 0
    digest = fingerprint(file.read_bytes(), activation.encode())
    return lambda vector: activate(weight @ vector + bias), digest
