"""Finding, loading, sharing and naming the weights behind a Checkpoint."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

from fastnlg.base.digests import fingerprint
from fastnlg.base.extras import import_extra

_T5_TYPES = ("t5", "mt5", "umt5")

_shared: WeakValueDictionary[object, Weights] = WeakValueDictionary()
_locks: WeakKeyDictionary[Any, RLock] = WeakKeyDictionary()

# torch's OpenMP threads do not outlive a fork, and a child that asks for them waits for ever. A
# worker may import this module only after its fork, and then multiprocessing knows of it.
_processes = sys.modules.get("multiprocessing")
_inherited_torch = (
    "torch" in sys.modules
    and _processes is not None
    and _processes.parent_process() is not None
    and _processes.get_start_method(allow_none=True) == "fork"
)


def _note_fork() -> None:
    global _inherited_torch
    _inherited_torch = "torch" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


class MissingWeights(ValueError):
    """A checkpoint lacks some of the weights of the head that it is loaded with."""


class StoredName(str):
    """A name read from a saved file, which may choose among downloaded models but fetch none."""


def import_torch() -> Any:
    torch = import_extra("torch", "neural", "a neural model")
    if _inherited_torch and torch.get_num_threads() > 1:
        torch.set_num_threads(1)
    return torch


def import_transformers() -> Any:
    import_torch()
    return import_extra("transformers", "neural", "a neural model")


@contextmanager
def quietly() -> Iterator[None]:
    """Hold back the load reports, advice and progress bars of transformers."""
    logging = import_transformers().utils.logging
    level = logging.get_verbosity()
    hook = logging.set_tqdm_hook(lambda bar, args, kw: bar(*args, **{**kw, "disable": True}))
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        logging.set_tqdm_hook(hook)


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    torch = import_torch()
    if (before := torch.get_num_threads()) == threads or _inherited_torch:
        yield
        return
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class Origin(NamedTuple):
    """A folder, or a name on the hub with the commit that it stood for when it was looked up."""

    name: str
    commit: str | None = None

    @classmethod
    def find(cls, source: str, marker: str) -> Origin:
        """`marker` is a file that the repository must have."""
        if os.path.isdir(folder := os.path.expanduser(source)):
            return cls(os.path.abspath(folder))
        name, _, revision = source.partition("@")
        try:
            path = _download(name, marker, revision or None, isinstance(source, StoredName))
        except Exception as error:  # The hub's client has no common base for its errors.
            if isinstance(source, StoredName):
                raise ValueError(
                    f"a saved file names the model {source!a}, which is not on this machine; if "
                    "you trust it, restore its folder, or fetch it with 'hf download NAME'"
                ) from error
            raise ValueError(
                f"{source!r} is not a folder, and cannot be fetched from the Hugging Face hub; "
                f"check the name, the connection, and HF_TOKEN if it is gated ({_reason(error)})"
            ) from error
        return cls(name, path.parent.name)

    def file(self, name: str) -> Path | None:
        """One of the files that lie with the model, if there is such a file."""
        if self.commit is None:
            return path if (path := Path(self.name, name)).is_file() else None
        from huggingface_hub.errors import EntryNotFoundError

        try:
            return _download(self.name, name, self.commit)
        except EntryNotFoundError:
            return None

    def load(self, auto: str, **options: Any) -> Any:
        try:
            with quietly():
                return getattr(import_transformers(), auto).from_pretrained(
                    self.name, revision=self.commit or "main", trust_remote_code=False, **options
                )
        except (ImportError, MemoryError):
            raise
        except Exception as error:  # Nor have the readers of its several file formats.
            raise ValueError(
                f"cannot load {self.name!r} with {auto}; pass a whole model of that kind, as "
                f"save_pretrained writes it ({_reason(error)})"
            ) from error


class Weights:
    """A model and its tokeniser in memory. `origin` is None for a model that the user loaded."""

    def __init__(self, model: Any, tokenizer: Any, auto: str, origin: Origin | None) -> None:
        self.model, self.tokenizer, self.origin = model, tokenizer, origin
        self.lock = _locks.setdefault(model, RLock())
        self.name: str | None = None  # Set when the hub's name says all.
        self._auto = auto
        self._digest: tuple[object, str] = (None, "")

    @cached_property
    def vocabulary_size(self) -> int:
        return int(self.model.config.get_text_config().vocab_size)

    def check_ids(self, ids: Any) -> None:
        if (highest := int(ids.max())) >= self.vocabulary_size:
            raise ValueError(
                f"the tokeniser gives the id {highest}, but the model knows only "
                f"{self.vocabulary_size} tokens; pass the tokeniser that it was trained with"
            )

    def signature(self) -> str:
        if self.name:
            return self.name
        torch = import_torch()
        tensors = [
            tensor.reshape(-1)
            for key, tensor in sorted(self.model.state_dict().items())
            if torch.is_tensor(tensor) and not tensor.is_meta and _is_read(key, self._auto)
        ]
        # Training changes a loaded model, and not every optimiser raises the version counters.
        state = [(0 if t.is_inference() else t._version, repr(t[:4].tolist())) for t in tensors]
        if state != self._digest[0]:
            parts = [fingerprint(t.cpu().contiguous().view(torch.uint8).numpy()) for t in tensors]
            self._digest = state, fingerprint(ascii([parts, self.vocabulary_digest]).encode())
        return f"{self.model.config.model_type}@{self._digest[1]}"

    @cached_property
    def vocabulary_digest(self) -> str:
        return fingerprint(ascii(sorted(self.tokenizer.get_vocab().items())).encode())


def load_weights(model: Any, auto: str, tokenizer: Any, device: str | None, dtype: str) -> Weights:
    import_transformers()
    if not isinstance(model, str):
        if device is not None and find_device(device).type != model.device.type:
            raise ValueError(
                f"device is {device!r} but the loaded model is on {model.device}; move it with "
                "model.to(), or drop device"
            )
        return Weights(model, load_tokenizer(tokenizer), auto, None)

    place = find_device(device)
    key = (_identity(model), auto, _identity(tokenizer), place, dtype)
    if (weights := _shared.get(key)) is None:
        origin = Origin.find(model, "config.json")
        # Only a T5's encoder is run, and sentence-t5 and GTR are saved without a decoder.
        is_t5 = auto == "AutoModel" and origin.load("AutoConfig").model_type in _T5_TYPES
        loader = "AutoModelForTextEncoding" if is_t5 else auto
        loaded, report = origin.load(loader, dtype=dtype, output_loading_info=True)
        if missing := sorted(name for name in report["missing_keys"] if _is_read(name, auto)):
            raise MissingWeights(
                f"{model!r} has no weights for {', '.join(missing[:3])}, which would be random; "
                f"pass a model that was trained with the head of {auto}"
            )
        weights = Weights(loaded.to(place), load_tokenizer(tokenizer or origin), auto, origin)
        if origin.commit and tokenizer is None:
            precision = str(loaded.dtype).replace("torch.", ",").removesuffix(",float32")
            weights.name = f"{origin.name}@{origin.commit[:12]}{precision}"
        _shared[key] = weights
    return weights


def load_tokenizer(source: Any) -> Any:
    if isinstance(source, str):
        source = Origin.find(source, "tokenizer_config.json")
    if not isinstance(source, Origin):
        return source
    tokenizer = source.load("AutoTokenizer")
    # Without its files, transformers makes a tokeniser that knows only the special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise ValueError(f"{source.name!r} has no tokeniser; save one there, or pass tokenizer=")
    return tokenizer


def _identity(source: Any) -> object:
    """A folder that has been written to again holds other weights."""
    if not isinstance(source, str):
        return id(source)
    if not (folder := Path(source).expanduser()).is_dir():
        return source
    files = sorted(path for path in folder.resolve().iterdir() if path.is_file())
    return folder.resolve(), *((path.name, path.stat().st_mtime_ns) for path in files)


def _is_read(key: str, auto: str) -> bool:
    """A bare encoder's pooler is never used, and most checkpoints leave it to chance."""
    return not (auto == "AutoModel" and key.startswith("pooler."))


def find_device(name: str | None) -> Any:
    torch = import_torch()
    if name is None:
        name = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        raise ValueError(
            f"device is {name!r}, which torch cannot use here; pass 'cpu', or leave it out "
            f"({_reason(error)})"
        ) from error


def _download(name: str, file: str, revision: str | None, offline: bool = False) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, file, revision=revision, local_files_only=offline))


def _reason(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__
