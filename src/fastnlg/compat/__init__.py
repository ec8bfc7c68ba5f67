"""Drop-in replacements for sacrebleu, rouge-score, NLTK's scorers, pycocoevalcap, kenlm, evaluate.

Import one from here, or call `install()` to have the originals' own names give them.
"""

from fastnlg.compat.aliases import install, installed, uninstall

__all__ = ["install", "installed", "uninstall"]
