"""AM-FM's rules of combination, and the settings that go together."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from fastnlg.base.settings import check_choice, check_number

RULES = ("harmonic", "mean", "l2")
FM_FORMS = ("plain", "ratio", "log", "spread")
FORMS_WITH_REFERENCES = ("ratio", "spread")


class AMFMPreset(NamedTuple):
    cross_language: bool
    fm_form: str
    fm_weights: dict[str, float]  # By rule.


PRESETS = {
    "translation": AMFMPreset(False, "plain", {"harmonic": 0.10, "mean": 0.60, "l2": 0.86}),
    "translation-no-reference": AMFMPreset(
        True, "plain", {"harmonic": 0.3, "mean": 0.6, "l2": 0.8}
    ),
    "dialogue": AMFMPreset(False, "ratio", {"mean": 0.2}),  # DSTC6, whose paper writes 0.8, on AM.
    "wat": AMFMPreset(False, "ratio", {"mean": 0.5}),
    # Ours, for SemanticMatch as AM. benchmarks/reproduce/semantic_amfm.py chose it on WMT-2007.
    "semantic": AMFMPreset(False, "log", {"mean": 0.3}),
}


def complete_settings(
    name: str | None,
    combine: str,
    fm_weight: float | None,
    fm_form: str | None,
    cross_language: Collection[bool | None],
) -> dict[str, object]:
    """Check the settings, and take from the preset those that are None.

    `cross_language` holds what the model and the user say of it, who must agree with the preset.
    """
    if name is None:
        name = "translation-no-reference" if True in cross_language else "translation"
    check_choice("preset", name, PRESETS)
    check_choice("combine", combine, RULES)
    preset = PRESETS[name]
    if (not preset.cross_language) in cross_language:
        raise ValueError(
            "the model and the settings mix mAM with xAM; xamfm and the preset "
            "'translation-no-reference' go with a space fitted on parallel text, and the other "
            "presets with a space of one language"
        )
    weight = preset.fm_weights.get(combine) if fm_weight is None else fm_weight
    if weight is None:
        raise ValueError(f"preset {name!r} has no weight for {combine!r}; pass fm_weight")
    check_number("fm_weight", weight, 0, 1)
    form = preset.fm_form if fm_form is None else fm_form
    check_choice("fm_form", form, FM_FORMS)
    return {"fm_weight": float(weight), "fm_form": form, "cross_language": preset.cross_language}
