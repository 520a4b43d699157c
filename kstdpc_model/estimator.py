"""The scikit-learn estimator."""

from collections.abc import Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.neighbors import KDTree
from sklearn.utils.validation import check_is_fitted, validate_data

from kstdpc_model import DEFAULT_MODEL
from kstdpc_model.clustering import cluster
from kstdpc_model.metrics import NOISE, mean_silhouette
from kstdpc_model.quality import sampled_silhouettes
from psystem.data.formats import table_from_array
from psystem.data.reader import Dataset, read_dataset
from psystem.errors import DataError, ModelError, RunError


class KSTDPC(ClusterMixin, BaseEstimator):
    """Density-peak clustering, computed by a tissue-like P system.

    Parameters
    ----------
    n_clusters : int, optional
        By default the rules of `kstdpc_plus` choose it.
    n_neighbors : int, optional
        The k of the density. By default it follows the number of rows.
    model : str or path
        A shipped model (`kstdpc_plus`, `kstdpc_paper`, `kstdpc`, `kstdpc_log`, `dpc_knn`, `dpc`)
        or a rule file.
    params : dict, optional
        Further params of the rule file, such as `{"density": "neighbours"}`.
    noise : bool
        Whether rows that are in no cluster get the label -1.

    Attributes
    ----------
    labels_ : each row's cluster, from 0
    center_indices_, cluster_centers_ : each cluster's centre, as a row number and as a point
    rho_, delta_, gamma_ : each row's density, distance to a denser point, and rank as a centre
    n_clusters_, n_neighbors_ : the values used, given or chosen
    n_steps_ : the parallel steps that the P system took
    summary_ : in words, the columns used and what was chosen
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        n_neighbors: int | None = None,
        model: str | Path = DEFAULT_MODEL,
        params: Mapping[str, Any] | None = None,
        noise: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.model = model
        self.params = params
        self.noise = noise

    def fit(self, X: Any, y: Any = None) -> Self:
        """Every column of an array or a data frame is a feature. A file's labels, ids and text are not."""
        for name, value in (("n_clusters", self.n_clusters), ("n_neighbors", self.n_neighbors)):
            if value is not None and (not isinstance(value, Integral) or value < 1):
                raise DataError(f"{name} must be None or a whole number from 1, not {value!r}")
        dataset = self._read(X, reset=True)
        if len(dataset.values) < 2:
            raise DataError("1 sample is too few to cluster")
        try:
            result = cluster(
                dataset.values, self.n_clusters, self.n_neighbors, self.model, self.params, noise=self.noise
            )
        except (ModelError, RunError) as error:  # scikit-learn's callers expect a ValueError
            raise DataError(*error.args) from None
        self.labels_ = result.labels
        self.center_indices_ = result.centres
        self.cluster_centers_ = dataset.values[result.centres]
        self.rho_, self.delta_, self.gamma_ = result.rho, result.delta, result.gamma
        self.n_clusters_, self.n_neighbors_ = len(result.centres), result.k
        self.n_steps_ = result.steps
        self.summary_ = f"{dataset.describe()}\n{result.describe()}"
        self._tree = KDTree(dataset.values)
        self._reach = _reach(dataset.values[self.labels_ != NOISE]) if self.noise else np.inf
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The label of the nearest fitted row. With `noise`, -1 for a row that is far from all of them."""
        check_is_fitted(self)
        return self._label(self._read(X, reset=False).values)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean silhouette of the predicted labels, which is 0 for one cluster. `GridSearchCV` uses it."""
        check_is_fitted(self)
        points = self._read(X, reset=False).values
        return mean_silhouette(sampled_silhouettes(points, self._label(points))) or 0.0

    def _label(self, points: np.ndarray) -> np.ndarray:
        distances, rows = self._tree.query(points)
        return np.where(distances[:, 0] <= self._reach, self.labels_[rows[:, 0]], NOISE)

    def _read(self, X: Any, reset: bool) -> Dataset:
        if isinstance(X, str | PathLike | Dataset):
            dataset = read_dataset(X)
            validate_data(self, dataset.values, reset=reset)
            return dataset
        try:
            values = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        except ValueError as error:
            if not (reset and hasattr(X, "columns")):
                raise
            hint = "Every column is a feature. Select those of numbers, or pass read_dataset(frame)."
            raise DataError(str(error), hint=hint) from None
        return read_dataset(table_from_array(values, getattr(self, "feature_names_in_", ())))


def _reach(clustered: np.ndarray) -> float:
    """The longest way from a clustered row to its nearest different one."""
    distinct = np.unique(clustered, axis=0)
    return float(KDTree(distinct).query(distinct, min(2, len(distinct)))[0].max())
