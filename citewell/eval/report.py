"""An evaluation as one HTML page that needs no script or network."""

import jinja2

from citewell.eval.comparison import HEADLINES, Comparison
from citewell.eval.results import Estimate, Evaluation

COLUMNS = ("hit@5", "hit@10", "recall@10", "ndcg@10", "mrr", "hit", "recall", "complete")
_NOT_STAGES = ("answer", "cost", "permissions")


def by_stage(evaluation: Evaluation) -> dict[str, dict[str, Estimate]]:
    stages: dict[str, dict[str, Estimate]] = {}
    for name, found in evaluation.measures.items():
        stage, _, measure = name.partition(".")
        if stage not in _NOT_STAGES:
            stages.setdefault(stage, {})[measure] = found
    return stages


def overall(evaluation: Evaluation) -> dict[str, Estimate]:
    return {name: found for name, found in evaluation.measures.items() if name.partition(".")[0] in _NOT_STAGES}


def latency(evaluation: Evaluation) -> dict[str, float]:
    seconds = sorted(outcome.scores["cost.seconds"] for outcome in evaluation.outcomes)
    return {f"p{share}": seconds[min(len(seconds) * share // 100, len(seconds) - 1)] for share in (50, 95) if seconds}


def html_report(evaluation: Evaluation, comparison: Comparison | None = None) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("citewell.eval", "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    judged = [outcome for outcome in evaluation.outcomes if "reranked.hit" in outcome.scores]
    curve = [sum((o.rank or 99) <= depth for o in judged) / len(judged) for depth in range(1, 21)] if judged else []
    return pages.get_template("report.html").render(
        run=evaluation,
        comparison=comparison,
        stages=by_stage(evaluation),
        overall=overall(evaluation),
        latency=latency(evaluation),
        curve=curve,
        columns=COLUMNS,
        headlines=[name for name in HEADLINES if name in evaluation.measures],
    )
