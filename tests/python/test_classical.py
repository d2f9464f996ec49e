"""ai.onnx.ml: exports from scikit-learn and LightGBM, against their own models and onnxruntime."""

import lightgbm
import numpy as np
import pytest
import skl2onnx
from one_node import assert_close, check, floats, run, run_peer, start
from onnx import numpy_helper
from onnxmltools import convert_lightgbm
from onnxmltools.convert.common import data_types
from sklearn import ensemble, impute, linear_model, pipeline, preprocessing, svm, tree
from sklearn.feature_extraction import DictVectorizer
from support import normal

import braze

X = normal(300, 6)
TARGET = X[:, 0] * X[:, 1] + X[:, 2]
LABELS = {
    2: (TARGET > 0).astype(np.int64),
    3: np.array(["low", "mid", "high"])[np.digitize(TARGET, [-0.5, 0.5])],
}
FEW = {"n_estimators": 11, "random_state": 0}


def outputs(model, x):
    """Braze's outputs, once they agree with onnxruntime's."""
    model = model.SerializeToString()
    session = start(model)
    feeds = {session.get_inputs()[0].name: x}
    results = session.run(None, feeds)
    for got, wanted in zip(results, run_peer(model, feeds), strict=True):
        if isinstance(wanted, list):
            assert got == [pytest.approx(row, abs=1e-5) for row in wanted]
        else:
            assert_close(got, wanted)
    return results


@pytest.mark.parametrize("classes", LABELS)
@pytest.mark.parametrize(
    "estimator",
    [
        tree.DecisionTreeClassifier(random_state=0),
        ensemble.RandomForestClassifier(**FEW),
        ensemble.GradientBoostingClassifier(**FEW),
        pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression()),
        svm.LinearSVC(),
        svm.SVC(),
        svm.SVC(kernel="poly"),
    ],
)
def test_classifiers(estimator, classes):
    estimator.fit(X[:200], LABELS[classes][:200])
    labels = outputs(skl2onnx.to_onnx(estimator, X[:1]), X)[0]
    np.testing.assert_array_equal(labels, estimator.predict(X))


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.ExtraTreesRegressor(**FEW),
        ensemble.GradientBoostingRegressor(**FEW),
        pipeline.make_pipeline(
            impute.SimpleImputer(), preprocessing.Normalizer(), linear_model.Ridge()
        ),
        svm.SVR(),
    ],
)
def test_regressors(estimator):
    estimator.fit(X[:200], TARGET[:200])
    (got,) = outputs(skl2onnx.to_onnx(estimator, X[:1]), X)
    np.testing.assert_allclose(got[:, 0], estimator.predict(X), 1e-4, 1e-4)


@pytest.mark.parametrize("classes", LABELS)
@pytest.mark.parametrize("rows", [0, 1, 300])
def test_lightgbm_with_gaps_and_categories(classes, rows):
    x = np.where(normal(6, 300).T > 1, np.nan, X)
    x[:, 2] = np.floor(2 * X[:, 2]).clip(-5, 5) + 5
    booster = lightgbm.LGBMClassifier(**FEW, min_data_per_group=5, verbose=-1, n_jobs=1)
    booster.fit(x, LABELS[classes], categorical_feature=[2])
    types = [("x", data_types.FloatTensorType([None, 6]))]
    maps = outputs(convert_lightgbm(booster, initial_types=types), x[:rows])[1]
    for got, wanted in zip(maps, booster.predict_proba(x)[:rows], strict=True):
        assert got == pytest.approx(dict(zip(booster.classes_, wanted, strict=True)), abs=1e-5)


def test_encoders():
    words = np.array([["a", "x"], ["b", "y"], ["c", "x"]], object)
    encoder = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(
        words[:2]
    )
    (got,) = outputs(skl2onnx.to_onnx(encoder, words.astype(str)), words)
    np.testing.assert_array_equal(got, encoder.transform(words))

    keys = {"keys_floats": [np.nan, 0.0, 2.5, 0.0], "values_strings": ["gap", "old", "b", "new"]}
    wanted = np.array(["new", "gap", "_Unused", "b"], object)
    check("ai.onnx.ml.LabelEncoder", floats(-0.0, np.nan, 1, 2.5), **keys, wanted=wanted)
    check("ai.onnx.ml.CategoryMapper", words, cats_strings=["y", "a"], cats_int64s=[4, 9])
    check("ai.onnx.ml.FeatureVectorizer", normal(2, 3), normal(2, 1), inputdimensions=[2, 2])
    with pytest.raises(braze.Error, match="no category"):
        run("ai.onnx.ml.OneHotEncoder", words, cats_strings=["a"], zeros=0)


def test_a_map_as_input():
    vectorizer = DictVectorizer().fit([{"a": 1, "b": 2, "c": 3}])
    types = skl2onnx.common.data_types
    declared = types.DictionaryType(types.StringTensorType([1]), types.FloatTensorType([1]))
    model = skl2onnx.convert_sklearn(vectorizer, initial_types=[("x", declared)])
    np.testing.assert_array_equal(outputs(model, {"c": 5.0, "a": 4.0, "z": 1.0})[0], [[4, 0, 5]])


def stump(mode, threshold, nan_passes=0, **changes):
    """One test, which gives 1 if it passes and 0 if not."""
    return {
        "opset": 5,
        "n_targets": 1,
        "tree_roots": [0],
        "nodes_modes": numpy_helper.from_array(np.uint8([mode])),
        "nodes_featureids": [0],
        "nodes_splits": numpy_helper.from_array(np.float64([threshold])),
        "membership_values": numpy_helper.from_array(np.float64([threshold, 3, np.nan])),
        "nodes_missing_value_tracks_true": [nan_passes],
        "nodes_trueleafs": [1],
        "nodes_truenodeids": [1],
        "nodes_falseleafs": [1],
        "nodes_falsenodeids": [0],
        "leaf_targetids": [0, 0],
        "leaf_weights": numpy_helper.from_array(np.float64([0, 1])),
    } | changes


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("threshold", [0.0, 0.1, np.inf, -1e300])
def test_every_comparison_at_its_edge(dtype, threshold):
    x = np.array([0, -0.0, 0.1, 3, np.inf, -np.inf, np.nan], dtype)
    x = np.concatenate([x, np.nextafter(x, dtype(9)), np.nextafter(x, dtype(-9))])[:, None]
    tests = [np.less_equal, np.less, np.greater_equal, np.greater, np.equal, np.not_equal]
    for mode, test in enumerate([*tests, lambda a, b: np.isin(a, [b, 3])]):
        for nan_passes in 0, 1:
            (got,) = run("ai.onnx.ml.TreeEnsemble", x, **stump(mode, threshold, nan_passes))
            wanted = np.where(np.isnan(x), nan_passes, test(x.astype(np.float64), threshold))
            np.testing.assert_array_equal(got, wanted, f"mode {mode}")


def test_probit():
    weights = numpy_helper.from_array(np.float64([0.975, 0.001]))
    settings = stump(0, 0.0, leaf_weights=weights, post_transform=4)
    wanted = np.array([[1.959963984540054], [-3.090232306167813]])
    check(
        "ai.onnx.ml.TreeEnsemble",
        np.array([[1.0], [-1.0]]),
        **settings,
        wanted=wanted,
        tolerance=1e-12,
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nodes_falseleafs": [0]}, "cycle"),
        ({"nodes_truenodeids": [7]}, "refers to node"),
        ({"nodes_featureids": [3]}, "4 features, but the input has 1"),
        ({"leaf_targetids": [0, 1]}, "target 1 of 1"),
        ({"nodes_featureids": [0, 0]}, "has 2 entries"),
    ],
)
def test_malformed_trees(change, message):
    with pytest.raises(braze.Error, match=message):
        run("ai.onnx.ml.TreeEnsemble", normal(2, 1), **stump(0, 0.0, **change))
