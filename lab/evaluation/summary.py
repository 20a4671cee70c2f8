"""Each row's figures, and whether it differs from its baseline by more than luck. The task is the unit throughout."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from statistics import fmean, stdev
from typing import Literal

from agent.registry import BASELINE
from lab.evaluation.result import Result
from lab.evaluation.rows import Row, baselines
from lab.evaluation.significance import holm, sign_test, wilson_interval
from lab.scoring.helper import Spent
from runtime.events import Json

SIGNIFICANCE = 0.05

Grid = list[list[Result]]  # one row's results: for each task, its repeats


@dataclass(frozen=True)
class Summary:
    row: str
    agent: str
    model: str
    prompts: str
    tasks: int
    runs: int
    correct: int  # this and the next two count runs
    errors: int
    unscored: int
    accuracy: float  # an unscored run is not right, or an agent could gain by being vague
    interval: tuple[float, float]
    spread: float  # the standard deviation of the accuracy from one repeat to the next
    agreement: float  # the share of the tasks whose repeats are all right, or all not right
    against: str
    difference: float  # from that row, on the same tasks
    wins: int
    losses: int
    p_value: float
    tokens_per_task: float
    seconds_per_task: float
    requests_per_task: float
    cost_per_task: float | None
    cost: float | None  # of all its runs
    checks: dict[str, tuple[int, int]] = field(default_factory=dict)  # by kind: how many passed, of how many
    pass_k: float = 0.0  # the share of the tasks that were right in every repeat
    user: Spent = field(default_factory=Spent)  # in all, by the model that played the user
    judge: Spent = field(default_factory=Spent)
    p_adjusted: float = 1.0  # corrected for the number of comparisons
    verdict: Literal["baseline", "better", "worse", "tie"] = "baseline"

    def to_json(self) -> Json:
        return {name: value for name, value in asdict(self).items() if value is not None}


def grid_of(row: Row, results: Sequence[Result], repeat: int) -> Grid:
    own = [result for result in results if result.row == row.name]
    return [own[start : start + repeat] for start in range(0, len(own), repeat)]


def summarise(rows: Sequence[Row], results: Sequence[Result], repeat: int, against: str | None) -> list[Summary]:
    grids, baseline = {row.name: grid_of(row, results, repeat) for row in rows}, baselines(rows, against)
    summaries = {
        row.name: _summary(row, grids[row.name], baseline[row.name], grids[baseline[row.name].name]) for row in rows
    }
    for tested in families(list(summaries.values())):
        for one, chance in zip(tested, holm([one.p_value for one in tested]), strict=True):
            is_clear = chance < SIGNIFICANCE and (one.wins - one.losses) * one.difference > 0
            verdict: Literal["better", "worse"] = "better" if one.wins > one.losses else "worse"
            summaries[one.row] = replace(one, p_adjusted=chance, verdict=verdict if is_clear else "tie")
    return list(summaries.values())


def families(summaries: Sequence[Summary]) -> list[list[Summary]]:
    """The rows whose tests are corrected together. Each submission is alone, so classmates change no verdict."""
    found = defaultdict(list)
    for one in (one for one in summaries if one.against != one.row):
        found[one.agent.rpartition("/")[0]].append(one)
    return list(found.values())


def _summary(row: Row, grid: Grid, baseline: Row, their_grid: Grid) -> Summary:
    runs, mine, theirs = [run for task in grid for run in task], _scores(grid), _scores(their_grid)
    gains = [one - other for one, other in zip(mine, theirs, strict=True)]
    wins, losses = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    by_repeat = [fmean(run.correct for run in repeat) for repeat in zip(*grid, strict=True)]
    costs = [run.cost for run in runs if run.cost is not None]
    return Summary(
        row=row.name,
        agent=row.agent,
        model=row.model,
        prompts=row.prompts,
        tasks=len(grid),
        runs=len(runs),
        correct=sum(run.correct for run in runs),
        errors=sum(run.failed for run in runs),
        unscored=sum(run.unscored for run in runs),
        accuracy=fmean(mine),
        interval=wilson_interval(sum(mine), len(grid)),
        spread=stdev(by_repeat) if len(by_repeat) > 1 else 0.0,
        agreement=fmean(score in (0, 1) for score in mine),
        against=baseline.name,
        difference=fmean(gains),
        wins=wins,
        losses=losses,
        p_value=sign_test(wins, losses),
        tokens_per_task=fmean(run.tokens for run in runs),
        seconds_per_task=fmean(run.seconds for run in runs),
        requests_per_task=fmean(run.requests for run in runs),
        cost_per_task=round(fmean(costs), 10) if costs else None,
        cost=round(sum(costs), 10) if costs else None,
        checks=checks_passed(runs),
        pass_k=fmean(score == 1 for score in mine),
        user=_in_all([run.user for run in runs]),
        judge=_in_all([run.judge for run in runs]),
    )


def _in_all(spent: list[Spent]) -> Spent:
    costs = [one.cost for one in spent if one.cost is not None]
    return Spent(sum(one.tokens for one in spent), round(sum(costs), 10) if costs else None)


def below(summaries: Sequence[Summary], accuracy: float) -> list[Summary]:
    """The rows that fall short. A baseline is not held to it, unless there is no other row."""
    agents = [one for one in summaries if one.agent != BASELINE] or summaries
    measured = [one for one in agents if one.verdict != "baseline"] or agents
    return [one for one in measured if round(one.accuracy, 9) < accuracy]


def checks_passed(runs: Sequence[Result]) -> dict[str, tuple[int, int]]:
    """Here each turn counts by itself."""
    made = [check for run in runs for part in (run, *run.turns) for check in part.checks.items()]
    return {name: (made.count((name, True)), count) for name, count in Counter(name for name, _ in made).items()}


def _scores(grid: Grid) -> list[float]:
    return [fmean(run.correct for run in task) for task in grid]
