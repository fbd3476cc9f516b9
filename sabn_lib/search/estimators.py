"""The search as scikit-learn feature selectors."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sabn_lib.encoding import (
    MIN_CLASS,
    Missing,
    as_names,
    binarize,
    censoring_weights,
    check_horizon,
    like_training,
    remember_columns,
    require_columns,
    takes_any_column,
)
from sabn_lib.errors import InputError, require_extra
from sabn_lib.search.engine import Findings, search, search_blanket
from sabn_lib.search.forms import form_of
from sabn_lib.search.graphs import Edge
from sabn_lib.search.recipes import Calibrated, Paper, PaperBaseline, Recipe
from sabn_lib.search.sample import OUTCOME_NODE, Sample
from sabn_lib.search.summary import summary_html
from sabn_lib.search.training import Binary, TrainingSet, usable_features

if TYPE_CHECKING:
    from pgmpy.base import DAG


class SABN(SelectorMixin, BaseEstimator):
    """Select the features in the Markov blanket of a censored survival time.

    The search learns a Bayesian network with a node ``"survival"``, whose edges are judged by time to event.
    Numeric columns are continuous and the others categorical. With competing events it selects for the hazard
    of the event of interest. See :doc:`/book/reference/method` for both recipes.

    Parameters
    ----------
    recipe : {"calibrated", "paper"} or Recipe
        The default holds its error rate and may select nothing. ``"paper"`` reproduces the paper, faults
        included. For other settings, pass a value from ``sabn_lib.search.recipes``.
    keep : collection of column names
        Columns to search even though they look like identifiers, or seem to give away the outcome.
    force : collection of column names
        Features to keep in every model, whatever the evidence. The others are judged given these.
    tiers : list of lists of column names
        The order in time: no edge leads into an earlier tier. Unnamed columns come last.
    missing : {"impute", "drop", "level", "fill"}, optional
        As in ``hazard_ratios``. By default the calibrated recipe imputes, and the paper's fill.
    random_state : int
        Seeds the imputation.

    Attributes
    ----------
    blanket_ : list
        The selected columns, in the order of ``X``.
    votes_ : DataFrame
        A row per feature: whether it was ``selected``, and the evidence for and against.
    forms_ : dict
        Under the calibrated recipe, the ``shape`` of each selected feature's effect and any time that it
        ``changes_at``. :class:`RiskModel` keeps them.
    graph_ : pgmpy.base.DAG
        The network. It needs the ``book`` extra, which brings pgmpy.
    edges_ : list of (parent, child)
        Its edges.
    learner_edges_ : dict
        Each learner's edges before the vote. An undirected edge is listed both ways.
    steps_ : DataFrame
        The tests of forward selection, a row per step and candidate.
    cuts_ : dict
        Where each continuous feature was cut into bins.
    left_out_ : dict
        The columns that were not searched, each with the reason.
    n_missing_ : Series
        How many values of each searched feature were missing.
    """

    _named_recipes: ClassVar[dict[str, Recipe]] = {"calibrated": Calibrated(), "paper": Paper()}

    def __init__(
        self,
        recipe: str | Recipe = "calibrated",
        keep: Collection[Hashable] = (),
        *,
        force: Collection[Hashable] = (),
        tiers: Sequence[Collection[Hashable]] = (),
        missing: Missing | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.recipe = recipe
        self.keep = keep
        self.force = force
        self.tiers = tiers
        self.missing = missing
        self.random_state = random_state

    def _recipe(self) -> Recipe:
        recipe = self.recipe if isinstance(self.recipe, Recipe) else self._named_recipes.get(str(self.recipe))
        if recipe is None:
            raise InputError(f'recipe must be "calibrated", "paper" or a Recipe, not {self.recipe!r}.')
        return recipe

    def set_params(self, **params: Any) -> Self:
        """Set parameters, among them the recipe's own, as in ``set_params(recipe__alpha=0.1)``."""
        own = {
            key.removeprefix("recipe__"): params.pop(key)
            for key in list(params)
            if key.startswith("recipe__")
        }
        super().set_params(**params)
        if own:
            settings = [field.name for field in fields(self._recipe())]
            if unknown := sorted(own.keys() - settings):
                raise InputError(f"The recipe has no setting {unknown[0]!r}. It has {settings}.")
            self.recipe = replace(self._recipe(), **own)
        return self

    def _binary(self, y: np.ndarray) -> Binary | None:
        return None

    def prepare(self, training: TrainingSet) -> tuple[Sample, Recipe]:
        """The arguments of ``search``, for features that have been screened already."""
        recipe, forced = self._recipe(), frozenset(as_names(self.force))
        if OUTCOME_NODE in training.X:
            raise InputError(
                f"The graph's outcome node is called {OUTCOME_NODE!r}. Rename or drop the column of "
                f"that name."
            )
        if absent := sorted(forced.difference(training.X), key=str):
            raise InputError(
                f"force names {absent}, which is not among the usable columns: {list(training.X)}."
            )
        if (missing := self.missing or recipe.missing) == "impute" != recipe.missing:
            raise InputError(
                'The paper\'s recipes cannot pool imputations. Use missing="fill", "level" or "drop".'
            )
        sample = training.sample(missing, self.random_state, self._binary(training.y))
        cuts = training.cuts(recipe.cut_rule, missing)
        return replace(sample, cuts=cuts, forced=forced, tiers=self._tier_of()), recipe

    def _tier_of(self) -> dict[Hashable, int]:
        if isinstance(self.tiers, str) or any(isinstance(tier, str) for tier in self.tiers or ()):
            raise InputError('tiers is a list of lists, earliest first, as in [["age", "sex"], ["stage"]].')
        tier_of: dict[Hashable, int] = {}
        for place, tier in enumerate(self.tiers or ()):
            if twice := [name for name in tier if name in tier_of]:
                raise InputError(f"{twice[0]!r} is in two tiers.")
            tier_of |= dict.fromkeys(tier, place - len(self.tiers))
        return tier_of

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        """Search a table of features, ``X``, against an outcome from ``make_outcome``, ``y``."""
        X = remember_columns(self, X)
        require_columns(X, self._tier_of(), "tiers")
        usable, self.left_out_ = usable_features(X, y, self.keep)
        sample, recipe = self.prepare(TrainingSet(usable, y))
        self._record(search(sample, recipe), sample, usable.columns)
        self.n_missing_ = usable.isna().sum()
        self.n_patients_, self.n_events_ = len(sample.event), int(sample.event.sum())
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "blanket_")

    def _record(self, found: Findings, sample: Sample, columns: pd.Index) -> None:
        names, features = [*sample.names, OUTCOME_NODE], range(len(sample.names))

        def named(edges: Iterable[Edge]) -> list[tuple[Hashable, Hashable]]:
            return [(names[parent], names[child]) for parent, child in edges]

        ballots = {**(found.votes if len(found.votes) > 1 else {}), "selected": found.blanket}
        table: dict[str, Sequence[Any]] = {
            voter: [feature in chosen for feature in features] for voter, chosen in ballots.items()
        }
        places = list(map(sample.names.index, columns))
        self.votes_ = pd.DataFrame(
            {key: np.asarray(values)[places] for key, values in (table | found.voters.evidence()).items()},
            pd.Index(columns, dtype=object, name="feature"),
        )
        self.blanket_ = [names[feature] for feature in places if feature in found.blanket]
        self.edges_ = named(found.edges)
        self.learner_edges_ = {learner: named(edges) for learner, edges in found.graphs.items()}
        self.cuts_ = sample.cuts
        self.forms_ = {names[t.feature]: form_of(t, found.voters.coded) for t in found.voters.parents or ()}
        self.steps_ = pd.DataFrame(
            [
                (len(model) + 1, names[test.term.feature], test.statistic, test.df, np.exp(test.log_p))
                for model, tests in found.voters.trail.items()
                for test in tests
            ],
            columns=["step", "feature", "statistic", "df", "p"],
        )

    @property
    def graph_(self) -> "DAG":
        """The network, built on request because pgmpy takes seconds to import."""
        edges = self.edges_
        try:
            require_extra("book", "graph_, unlike edges_,", "pgmpy")
        except InputError as error:  # dir() and a Pipeline's display read every attribute
            raise AttributeError(str(error)) from None
        from pgmpy.base import DAG

        graph = DAG(edges)
        graph.add_nodes_from([*self.votes_.index, OUTCOME_NODE])
        return graph

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.array([name in self.blanket_ for name in self.feature_names_in_], bool)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """The blanket's columns of ``X``, unchanged."""
        check_is_fitted(self)
        return like_training(self, X, self.blanket_)[self.blanket_]

    def __sklearn_tags__(self) -> Tags:
        return takes_any_column(super().__sklearn_tags__())

    def _repr_html_(self) -> str:
        return summary_html(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}


class BinaryBN(SABN):
    """The same search as :class:`SABN`, with the outcome cut down to "event before the horizon?".

    ``fit`` takes the survival outcome and binarizes it; a competing event counts as "no". The fitted
    attributes are those of :class:`SABN`.

    Parameters
    ----------
    horizon : float
        In the unit of the times. An event exactly at the horizon counts as reaching it.
    recipe : {"calibrated", "paper"} or Recipe
        ``"paper"`` is the paper's baseline, which also bins every feature and searches differently.
        ``sabn_lib.search.recipes.Paper()`` runs the paper's ensemble on the binary outcome instead.
    censored : {"drop", "weight"}
        Patients censored before the horizon have no label and are dropped. With ``"weight"``, the others
        stand in for them, weighted by one over the Kaplan-Meier chance of staying under follow-up.
    keep, force, tiers, missing, random_state
        As in :class:`SABN`.
    """

    _named_recipes: ClassVar[dict[str, Recipe]] = {"calibrated": Calibrated(), "paper": PaperBaseline()}

    def __init__(
        self,
        horizon: float = 24,
        recipe: str | Recipe = "calibrated",
        censored: Literal["drop", "weight"] = "drop",
        keep: Collection[Hashable] = (),
        *,
        force: Collection[Hashable] = (),
        tiers: Sequence[Collection[Hashable]] = (),
        missing: Missing | None = None,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(recipe, keep, force=force, tiers=tiers, missing=missing, random_state=random_state)
        self.horizon = horizon
        self.censored = censored

    def _binary(self, y: np.ndarray) -> Binary | None:
        if self.censored not in ("drop", "weight"):
            raise InputError(f'censored must be "drop" or "weight", not {self.censored!r}.')
        check_horizon(y, self.horizon, MIN_CLASS)
        evaluable, died = binarize(y, self.horizon)
        weight = censoring_weights(y, self.horizon) if self.censored == "weight" else evaluable.astype(float)
        return died, weight


def only_searches(selector: Any) -> bool:
    """Whether this is one of our selectors, and no subclass has changed what fitting it does."""
    methods = "fit", "get_support", "_get_support_mask"
    return isinstance(selector, SABN) and all(getattr(type(selector), m) is getattr(SABN, m) for m in methods)


def find_blanket(model: SABN, training: TrainingSet) -> frozenset[Hashable]:
    """The model's ``blanket_``, without the screening and tables that every ``fit`` would redo."""
    sample, recipe = model.prepare(training)
    return frozenset(sample.names[feature] for feature in search_blanket(sample, recipe))


def find_blankets(X: pd.DataFrame, y: np.ndarray, *selectors: SABN) -> list[frozenset[Hashable]]:
    """Each selector's ``blanket_``, for simulations: quick, as no column is screened and no table made."""
    training = TrainingSet(X, y)
    return [find_blanket(selector, training) for selector in selectors]
