import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import psystem
from kstdpc_model import KSTDPC
from kstdpc_model.samples import sample
from psystem.data.reader import read_dataset

POINTS, CLASSES = sample(points=90)


def test_scikit_learns_checks():
    check_estimator(KSTDPC(), on_skip=None)


def test_choices_are_reported():
    fitted = KSTDPC().fit(POINTS)
    assert adjusted_rand_score(CLASSES, fitted.labels_) == 1
    assert f"k = {fitted.n_neighbors_} (chosen" in fitted.summary_ and fitted.n_clusters_ == 3


def test_scores_belong_to_their_rows():
    fitted = KSTDPC(np.int64(3), 5, "kstdpc", {"density": "neighbours"}).fit(POINTS)
    to_denser = np.where(fitted.rho_[:, None] < fitted.rho_, cdist(POINTS, POINTS), np.inf).min(axis=1)
    others = np.isfinite(to_denser)
    np.testing.assert_allclose(fitted.delta_[others], to_denser[others])
    assert fitted.center_indices_.tolist() == np.argsort(-fitted.gamma_)[:3].tolist()
    assert (fitted.cluster_centers_ == POINTS[fitted.center_indices_]).all()
    params = {"k": 5, "clusters": 3, "density": "neighbours"}
    assert fitted.n_steps_ == psystem.load("kstdpc", POINTS, params).run().steps


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_every_column_of_a_data_frame_is_a_feature(library):
    frame_of = pytest.importorskip(library).DataFrame
    columns = {"id": POINTS[:, 0], "target": POINTS[:, 1].round()}
    fitted = make_pipeline(KSTDPC(3)).fit(frame_of(columns))[0]
    assert (fitted.cluster_centers_.shape, list(fitted.feature_names_in_)) == ((3, 2), ["id", "target"])
    assert adjusted_rand_score(CLASSES, fitted.predict(frame_of(columns))) == 1
    with pytest.raises(ValueError, match="Every column is a feature"):
        KSTDPC(3).fit(frame_of(columns | {"note": ["a"] * 90}))


def test_a_dataset_leaves_its_labels_and_text_out():
    frame = pd.DataFrame(POINTS, columns=["x", "y"]).assign(label=np.arange(90) % 2 * 100, note="a")
    assert adjusted_rand_score(CLASSES, KSTDPC(3).fit_predict(read_dataset(frame))) == 1


def test_predict_follows_shapes_and_knows_noise():
    (points, classes), (new, new_classes) = sample("rings", 300, 2), sample("rings", 100, 2, seed=1)
    fitted = KSTDPC(2).fit(points)
    assert np.array_equal(fitted.predict(points), fitted.labels_)
    assert adjusted_rand_score([*classes, *new_classes], [*fitted.labels_, *fitted.predict(new)]) == 1
    fitted = KSTDPC(noise=True).fit(POINTS)
    assert fitted.predict([[99, 99], *fitted.cluster_centers_ + 0.1]).tolist() == [-1, 0, 1, 2]


@pytest.mark.parametrize("scoring", [None, "adjusted_rand_score"])
def test_grid_search_finds_the_number(scoring):
    search = GridSearchCV(KSTDPC(), {"n_clusters": [1, 2, 3, 5]}, scoring=scoring, cv=2, error_score="raise")
    assert search.fit(POINTS, CLASSES if scoring else None).best_params_ == {"n_clusters": 3}


@pytest.mark.parametrize(
    ("options", "data", "words"),
    [
        ({"n_neighbors": 90}, POINTS, "k must be"),
        ({"n_clusters": 2.5}, POINTS, "n_clusters"),
        ({}, [[0, 1], [2, np.nan], [3, 4]], "row 2, column 2"),
    ],
)
def test_errors_are_both_ours_and_value_errors(options, data, words):
    with pytest.raises(psystem.PSystemError, match=words) as caught:
        KSTDPC(**options).fit(data)
    assert isinstance(caught.value, ValueError)
