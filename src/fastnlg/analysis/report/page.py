"""One self-contained page about a comparison of systems."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

from fastnlg.analysis.agreement.correlation import FEWEST_POINTS, correlate_scores
from fastnlg.analysis.rated import as_numbers, mean_rating, where_scored
from fastnlg.analysis.report import charts
from fastnlg.analysis.report.highlights import Piece, highlighted
from fastnlg.analysis.significance.compare import Estimate, compare_scores, resamplable
from fastnlg.analysis.significance.resampling import PairedTest, number_groups
from fastnlg.analysis.significance.subsets import subsets
from fastnlg.base.arrays import Values
from fastnlg.base.extras import import_extra
from fastnlg.base.settings import check_choice, check_integer
from fastnlg.base.version import __version__
from fastnlg.core.metric import Metric
from fastnlg.core.registry import Metrics
from fastnlg.core.score import Score
from fastnlg.core.scores import Scores
from fastnlg.core.scoring import score_corpora
from fastnlg.io.files import FilePath
from fastnlg.io.outputs import writing
from fastnlg.text.inputs import Column, Corpus, as_corpora

Results: TypeAlias = Mapping[str, Scores[Estimate]]

REPORT_METRICS = ("chrf", "bleu", "rougeL", "amfm")
DEFAULT_TITLE = "Evaluation report"
MAX_EXAMPLES = 1000
MAX_GROUPS = 100
MAX_SYSTEMS = 200


@dataclass(frozen=True)
class Report:
    """The page's `html`, and the `results` behind it as `compare` gives them."""

    html: str = field(repr=False)
    results: Results

    def save(self, path: FilePath) -> None:
        """Write the page, in UTF-8."""
        with writing(path, "report") as file:
            file.write(self.html.encode())

    def _repr_html_(self) -> str:
        """In a notebook, a frame keeps the page's styles to itself."""
        from html import escape

        style = "width:100%;height:800px;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{escape(self.html)}"></iframe>'


def report(
    systems: Mapping[str, Column],
    references: Column | None = None,
    metrics: Metrics = REPORT_METRICS,
    *,
    sources: Column | None = None,
    ratings: Mapping[str, Column] | None = None,
    title: str = DEFAULT_TITLE,
    examples: int = 5,
    lines: Sequence[int] | None = None,
    groups: Column | None = None,
    group_by: Column | None = None,
    language: str | None = None,
    threads: int | None = None,
    **test: Any,
) -> Report:
    """`compare` systems, and lay the result out as one HTML page. Needs the `report` extra.

    Args:
        metrics: The first one picks the best and worst segments.
        ratings: For any of the systems, people's rating of each segment, or None; higher is better.
        examples: How many best and worst segments to show per system. With 0, no text is shown.
        lines: The number by which to call each segment. By default they count from 1.
        group_by: A label for each segment. The page then has a table for each label too.
        test: `test`, `resamples`, `seed`, `confidence` and `correction`, as for `compare`.
        language: The language of the text, such as "ja" or "en-ja", which chooses the tokenisers.

    >>> references = ["the ferry leaves at noon", "tickets are sold on board"]
    >>> page = report({"mine": ["the ferry left", "tickets are sold"]}, references, ["chrf"])
    >>> page.save("report.html")
    """
    from importlib.resources import files

    jinja = import_extra("jinja2", "report", "the report")
    import_extra("matplotlib", "report", "the report")
    check_integer("examples", examples, 0, MAX_EXAMPLES)
    paired, chosen = PairedTest(**test), resamplable(metrics, language)
    corpora = as_corpora(systems, references, sources)
    if len(corpora) > MAX_SYSTEMS:
        raise ValueError(f"a report holds up to {MAX_SYSTEMS} systems; for more, use compare")
    count = len(next(iter(corpora.values())))
    lines = range(1, count + 1) if lines is None else lines
    if len(lines) != count:
        raise ValueError(f"lines has {len(lines)} items, not {count}; pass one per segment")
    human, numbers = _as_ratings(ratings, corpora, count), number_groups(groups, count)
    scores = score_corpora(corpora, chosen, threads)
    parts = list(islice(subsets(scores, group_by, numbers), MAX_GROUPS + 2))
    if len(parts) > MAX_GROUPS + 1:
        raise ValueError(f"a report holds up to {MAX_GROUPS} groups; for more, use compare")
    tables = [(p, compare_scores(p.scores, chosen, paired, p.documents, threads)) for p in parts]
    results = tables[0][1]

    environment = jinja.Environment(autoescape=True, undefined=jinja.StrictUndefined)
    environment.filters["number"] = _number
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    columns = {m.name: {system: results[system][m.name] for system in results} for m in chosen}
    html = template.render(
        title=title,
        version=__version__,
        segments=count,
        paired=paired,
        grouped=bool(numbers),
        metrics=chosen,
        results=results,
        groups=tables[1:],
        colours=list(map(charts.colour_of, range(len(results)))),
        best=_best_scores(chosen, results),
        best_of=partial(_best_scores, chosen),
        intervals={name: charts.intervals(name, column) for name, column in columns.items()},
        distributions={
            name: charts.distributions(name, {s: _scored(found) for s, found in column.items()})
            for name, column in columns.items()
        },
        adequacy=_adequacy_against_fluency(columns),
        agreement=_agreement(chosen, results, human, numbers, paired) if human else None,
        examples={
            system: _examples(chosen[0], results[system][chosen[0].name], corpus, examples, lines)
            for system, corpus in corpora.items()
            if examples
        },
    )
    # Lone surrogates have no UTF-8 form.
    return Report(html.encode(errors="replace").decode(), results)


def _number(value: float, beside: float | None = None, sign: str = "") -> str:
    """With as many decimals as suit the number that it stands beside."""
    size = abs(value if beside is None else beside)
    if size >= 1e6 or 0 < size < 1e-3:
        return f"{value:{sign}.2e}"
    return f"{value:{sign}.{2 if size > 1 else 3}f}".replace("-", "\N{MINUS SIGN}")


def _scored(result: Score) -> Values:
    import numpy as np

    return result.segments[~np.isnan(result.segments)]


def _best_scores(metrics: Sequence[Metric], results: Results) -> dict[str, float]:
    return {
        m.name: (max if m.higher_is_better else min)(own[m.name].score for own in results.values())
        for m in metrics
    }


def _as_ratings(
    ratings: Mapping[str, Column] | None, corpora: Mapping[str, Corpus], count: int
) -> dict[str, Values]:
    if ratings is None:
        return {}
    if not isinstance(ratings, Mapping):
        raise TypeError("ratings is not a mapping; pass {system: a rating or None per segment}")
    for system in ratings:
        check_choice("a system in ratings", system, corpora)
    return {
        s: as_numbers(ratings.get(s, [None] * count), f"ratings[{s!r}]", count) for s in corpora
    }


def _adequacy_against_fluency(columns: Mapping[str, Mapping[str, Estimate]]) -> list[str]:
    """Two charts for each metric that has both parts."""
    labels, drawn = ("adequacy (AM)", "fluency (FM)"), []
    for name, column in columns.items():
        if {"am", "fm"} <= next(iter(column.values())).parts.keys():
            parts = {s: (found.parts["am"], found.parts["fm"]) for s, found in column.items()}
            segments = [(_scored(am), _scored(fm)) for am, fm in parts.values()]
            means = {system: (am.score, fm.score) for system, (am, fm) in parts.items()}
            drawn.append(charts.system_points(f"{name}: systems", labels, means, charts.WIDE))
            drawn.append(charts.cloud(f"{name}: segments", labels, segments, charts.WIDE))
    return drawn


def _agreement(
    metrics: Sequence[Metric],
    results: Results,
    human: Mapping[str, Values],
    groups: Sequence[int],
    paired: PairedTest,
) -> dict[str, Any]:
    import numpy as np

    scores = {
        m.name: np.stack([found[m.name].segments for found in results.values()]) for m in metrics
    }
    ratings = where_scored(np.stack(list(human.values())), scores)
    rated = ~np.isnan(ratings)
    correlate = partial(
        correlate_scores,
        lower_is_better=[metric.name for metric in metrics if not metric.higher_is_better],
        statistics=("pearson", "spearman"),
        confidence=paired.confidence,
    )
    pooled = {name: values[rated] for name, values in scores.items()}
    segments = rated.nonzero()[1]
    items = np.asarray(groups)[segments] if groups else segments
    levels = {"segment": correlate(pooled, ratings[rated], items=items)}
    drawn = {
        name: charts.cloud(
            name,
            (name, "human rating"),
            [(x[known], y[known]) for x, y, known in zip(values, ratings, rated, strict=True)],
            charts.NARROW,
        )
        for name, values in scores.items()
    }
    means = {s: mean_rating(row) for s, row in human.items() if not np.isnan(row).all()}
    if len(means) >= FEWEST_POINTS and len(set(means.values())) > 1:
        corpus_scores = {name: [results[system][name].score for system in means] for name in scores}
        levels["system"] = correlate(corpus_scores, list(means.values()))
    return {"count": int(rated.sum()), "levels": levels, "charts": drawn}


def _examples(
    metric: Metric, estimate: Estimate, corpus: Corpus, count: int, lines: Sequence[int]
) -> dict[str, list[dict[str, Any]]]:
    """The best and the worst segments, which never overlap. Of equals, the longest shows most."""
    import numpy as np

    hypotheses, references = corpus.hypotheses.to_list(), corpus.references.to_list()
    sources, starts = corpus.sources.to_list(), corpus.reference_starts()
    goodness = estimate.segments * (1 if metric.higher_is_better else -1)
    lengths = np.fromiter(map(len, hypotheses), int)
    scored = estimate.statistics.scored  # The others are NaN, which sorts last.
    best = np.lexsort((-lengths, -goodness))[: min(count, (scored + 1) // 2)]
    rising = np.lexsort((-lengths, goodness))[:scored]
    worst = rising[~np.isin(rising, best)][:count]

    def example(index: int) -> dict[str, Any]:
        group = references[starts[index] : starts[index + 1]] if starts else []
        hypothesis, reference = highlighted(_text(hypotheses[index]), list(map(_text, group)))
        texts: dict[str, list[Piece]] = {}
        if sources:
            texts["source"] = highlighted(_text(sources[index]), [])[0]
        texts["output"] = hypothesis
        if group:
            texts["reference"] = reference
        return {"line": lines[index], "score": estimate.segments[index], "texts": texts}

    return {"Best": list(map(example, best)), "Worst": list(map(example, worst))}


def _text(text: str | list[str]) -> str:
    return text if isinstance(text, str) else " ".join(text)
