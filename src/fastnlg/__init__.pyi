# The public names. __init__.py reads these imports, and runs each when its name is first used.

from fastnlg.analysis.agreement import Agreement
from fastnlg.analysis.baseline import Baseline, assert_no_regression
from fastnlg.analysis.blend import Blend
from fastnlg.analysis.correlation import Correlation, correlate_scores
from fastnlg.analysis.html_report import Report, report
from fastnlg.analysis.rated_systems import correlate
from fastnlg.analysis.regression import CheckResult
from fastnlg.analysis.significance import Estimate, compare
from fastnlg.analysis.tuning import tune_fm_weight
from fastnlg.batch.accumulator import Accumulator
from fastnlg.batch.files import score_files
from fastnlg.batch.jobs import FileScores
from fastnlg.core.errors import FormatError, InputWarning
from fastnlg.core.files import read_lines
from fastnlg.core.inputs import Tokens
from fastnlg.core.metric import Metric
from fastnlg.core.registry import metric, metric_names
from fastnlg.core.result import Score
from fastnlg.core.scoring import score, score_systems
from fastnlg.core.statistics import Statistics
from fastnlg.core.token_batch import TokenBatch
from fastnlg.core.tokenizer import Tokenizer
from fastnlg.core.version import __version__
from fastnlg.metrics.amfm import AMFM
from fastnlg.metrics.bleu import BLEU
from fastnlg.metrics.chrf import ChrF
from fastnlg.metrics.cider import CIDEr
from fastnlg.metrics.coco import CocoBLEU
from fastnlg.metrics.compiled import CompiledMetric, compiled_metric
from fastnlg.metrics.diversity import Distinct, Entropy, SelfBLEU
from fastnlg.metrics.embedding import EmbeddingAverage, GreedyMatching, VectorExtrema
from fastnlg.metrics.fluency import Fluency, Style
from fastnlg.metrics.focused import Compression, Length, RareWords, Relevance, Repetition
from fastnlg.metrics.gleu import GLEU
from fastnlg.metrics.judge.llm_eval import LLMEval
from fastnlg.metrics.meteor import METEOR
from fastnlg.metrics.meteor15 import METEOR15
from fastnlg.metrics.neural.bertscore import BERTScore
from fastnlg.metrics.neural.deb import DEB
from fastnlg.metrics.neural.gptscore import GPTScore
from fastnlg.metrics.neural.reward_model import RewardModel
from fastnlg.metrics.neural.sentence_similarity import DeepAMFM, SentenceSimilarity
from fastnlg.metrics.neural.uslh import USLH
from fastnlg.metrics.neural.usr import USR
from fastnlg.metrics.nist import NIST
from fastnlg.metrics.perplexity import CrossEntropy, Perplexity
from fastnlg.metrics.rouge import ROUGE
from fastnlg.metrics.ter import TER
from fastnlg.metrics.terp import TERPlus
from fastnlg.metrics.wer import CER, WER
from fastnlg.models.idf_table import IDFTable
from fastnlg.models.latent_space import LatentSpace
from fastnlg.models.neural_lm import NeuralLM
from fastnlg.models.ngram_model import NgramModel
from fastnlg.models.paraphrases import ParaphraseTable
from fastnlg.models.reference_tables import CIDErTable, NISTTable
from fastnlg.models.word_vectors import WordVectors
from fastnlg.models.wordnet import WordNet
from fastnlg.training.dialogue_classifier import train_dialogue_classifier
from fastnlg.training.duplicates import near_duplicates
from fastnlg.training.mbr import Selection, select_mbr
from fastnlg.training.rewards import Reward, reward
from fastnlg.training.self_critical import self_critical_loss

__all__ = [
    "AMFM",
    "BLEU",
    "CER",
    "DEB",
    "GLEU",
    "METEOR",
    "METEOR15",
    "NIST",
    "ROUGE",
    "TER",
    "USLH",
    "USR",
    "WER",
    "Accumulator",
    "Agreement",
    "BERTScore",
    "Baseline",
    "Blend",
    "CIDEr",
    "CIDErTable",
    "CheckResult",
    "ChrF",
    "CocoBLEU",
    "CompiledMetric",
    "Compression",
    "Correlation",
    "CrossEntropy",
    "DeepAMFM",
    "Distinct",
    "EmbeddingAverage",
    "Entropy",
    "Estimate",
    "FileScores",
    "Fluency",
    "FormatError",
    "GPTScore",
    "GreedyMatching",
    "IDFTable",
    "InputWarning",
    "LLMEval",
    "LatentSpace",
    "Length",
    "Metric",
    "NISTTable",
    "NeuralLM",
    "NgramModel",
    "ParaphraseTable",
    "Perplexity",
    "RareWords",
    "Relevance",
    "Repetition",
    "Report",
    "Reward",
    "RewardModel",
    "Score",
    "Selection",
    "SelfBLEU",
    "SentenceSimilarity",
    "Statistics",
    "Style",
    "TERPlus",
    "TokenBatch",
    "Tokenizer",
    "Tokens",
    "VectorExtrema",
    "WordNet",
    "WordVectors",
    "__version__",
    "assert_no_regression",
    "compare",
    "compiled_metric",
    "correlate",
    "correlate_scores",
    "metric",
    "metric_names",
    "near_duplicates",
    "read_lines",
    "report",
    "reward",
    "score",
    "score_files",
    "score_systems",
    "select_mbr",
    "self_critical_loss",
    "train_dialogue_classifier",
    "tune_fm_weight",
]
