# The public names. __init__.py reads these imports, and runs each when its name is first used.

from fastnlg.analysis.agreement.blend import Blend
from fastnlg.analysis.agreement.correlation import Correlation, correlate_scores
from fastnlg.analysis.agreement.rated_systems import correlate
from fastnlg.analysis.agreement.summary import Agreement
from fastnlg.analysis.agreement.tuning import tune_fm_weight
from fastnlg.analysis.regression.baseline import Baseline, assert_no_regression
from fastnlg.analysis.regression.verdicts import CheckResult
from fastnlg.analysis.report.page import Report, report
from fastnlg.analysis.significance.compare import Estimate, compare
from fastnlg.base.errors import FormatError, InputWarning
from fastnlg.base.version import __version__
from fastnlg.batch.accumulator import Accumulator
from fastnlg.batch.files import score_files
from fastnlg.batch.jobs import FileScores
from fastnlg.core.metric import Metric
from fastnlg.core.registry import metric, metric_names
from fastnlg.core.result import Score
from fastnlg.core.scoring import score, score_systems
from fastnlg.core.statistics import Statistics
from fastnlg.io.files import read_lines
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
from fastnlg.metrics.meteor import METEOR
from fastnlg.metrics.meteor15 import METEOR15
from fastnlg.metrics.nist import NIST
from fastnlg.metrics.perplexity import CrossEntropy, Perplexity
from fastnlg.metrics.rouge import ROUGE
from fastnlg.metrics.ter import TER
from fastnlg.metrics.terp import TERPlus
from fastnlg.metrics.wer import CER, WER
from fastnlg.models.lexicon.paraphrases import ParaphraseTable
from fastnlg.models.lexicon.wordnet import WordNet
from fastnlg.models.ngram.model import NgramModel
from fastnlg.models.reference_tables import CIDErTable, NISTTable
from fastnlg.models.space.latent_space import LatentSpace
from fastnlg.models.word_vectors import WordVectors
from fastnlg.neural.judge.llm_eval import LLMEval
from fastnlg.neural.metrics.bertscore import BERTScore
from fastnlg.neural.metrics.deb import DEB
from fastnlg.neural.metrics.gptscore import GPTScore
from fastnlg.neural.metrics.reward_model import RewardModel
from fastnlg.neural.metrics.sentence_similarity import DeepAMFM, SentenceSimilarity
from fastnlg.neural.metrics.uslh import USLH
from fastnlg.neural.metrics.usr import USR
from fastnlg.neural.models.idf_table import IDFTable
from fastnlg.neural.models.neural_lm import NeuralLM
from fastnlg.neural.training.dialogue_classifier import train_dialogue_classifier
from fastnlg.pairs.duplicates import near_duplicates
from fastnlg.pairs.mbr import Selection, select_mbr
from fastnlg.rewards.reward import Reward, reward
from fastnlg.rewards.self_critical import self_critical_loss
from fastnlg.text.inputs import Tokens
from fastnlg.text.token_batch import TokenBatch
from fastnlg.text.tokenizer import Tokenizer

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
