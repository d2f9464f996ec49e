// The operators of ai.onnx.ml that prepare features and name results.
#include <cmath>

#include "onnx/operators/ml_scores.h"
#include "ops/convert.h"
#include "ops/expect.h"
#include "ops/indexing.h"
#include "ops/ordering.h"
#include "ops/strings.h"

namespace braze::onnx {
namespace {

Tensor array_feature_extractor(const Node& n) {
  Tensor y = take(n[0], reshape(n[1], {-1}), -1);
  return y.rank() == 1 ? unsqueeze(y, {0}) : y;
}

Tensor scaler(const Node& n) {
  Tensor x = cast(n[0], n[0].dtype() == DType::F64 ? DType::F64 : DType::F32);
  auto setting = [&](std::string_view name, float fallback) {
    return cast(constant_vector(n, n.floats_attr(name, {fallback})), x.dtype());
  };
  return cast((x - setting("offset", 0)) * setting("scale", 1), DType::F32);
}

Tensor normalizer(const Node& n) {
  Tensor x = cast(n[0], DType::F32);
  int norm = n.choice("norm", {"MAX", "L1", "L2"});
  Tensor size = norm == 0   ? max(x, {-1}, kKeepDims)
                : norm == 1 ? sum(abs(x), {-1}, kKeepDims)
                            : sqrt(sum(square(x), {-1}, kKeepDims));
  return where(equal(size, 0), x, x / size);
}

Tensor imputer(const Node& n) {
  Tensor x = n[0];
  double missing = n.float_attr("replaced_value_float", 0);
  Tensor is_missing = !is_float(x.dtype())  ? equal(x, n.int_attr("replaced_value_int64", 0))
                      : std::isnan(missing) ? is_nan(x)
                                            : equal(x, missing);
  Tensor imputed =
      list_tensor(n, {is_float(x.dtype()) ? "imputed_value_floats" : "imputed_value_int64s"});
  return where(is_missing, broadcast_to(cast(imputed, x.dtype()), x.shape()), x);
}

Tensor feature_vectorizer(const Node& n) {
  Extents widths = n.ints_attr("inputdimensions");
  require(std::ssize(widths) == n.input_count(),
          "inputdimensions must have one size for each input");
  return concat(map(interval(0, n.input_count()),
                    [&](int i) {
                      Tensor x = cast(n[i], DType::F32);
                      x = x.rank() < 2 ? reshape(x, {1, -1}) : merge_axes(x, 1, x.rank());
                      return pad(x, {0, 0}, {0, widths[i] - x.dim(1)});
                    }),
                1);
}

Tensor one_hot_encoder(const Node& n) {
  bool is_text = n[0].dtype() == DType::String;
  Array categories = list(n, {is_text ? "cats_strings" : "cats_int64s"});
  Tensor found = find(categories, is_text ? n[0] : cast(n[0], DType::I64));
  if (!n.flag("zeros", true)) require_all(found < categories.size(), "a value is in no category");
  return cast(one_hot(found, categories.size(), -1), DType::F32);
}

/// The value beside each element's key, or the node's default.
Tensor translate(const Node& n, const Array& keys, Tensor values) {
  same_size(n.graph(), keys.size(), values.dim(0), "the numbers of keys and of values");
  DType dtype = values.dtype();
  Tensor fallback = n.has("default_tensor") ? list_tensor(n, {"default_tensor"})
                    : dtype == DType::String
                        ? string_scalar(n.graph(), n.string_attr("default_string", "_Unused"))
                    : is_float(dtype)
                        ? scalar(n.graph(), dtype, n.float_attr("default_float", -0.0F))
                        : from_size(n.graph(), n.int_attr("default_int64", -1), dtype);
  return take(concat({values, reshape(fallback, {1})}, 0), find(keys, n[0]), 0);
}

/// Translates between `texts` and `numbers`, from whichever the input holds.
Tensor translate_either_way(const Node& n, const Array& texts, const Array& numbers) {
  bool is_text = n[0].dtype() == DType::String;
  return translate(n, is_text ? texts : numbers,
                   prim::constant(n.graph(), is_text ? numbers : texts));
}

Tensor category_mapper(const Node& n) {
  return translate_either_way(n, list(n, {"cats_strings"}), list(n, {"cats_int64s"}));
}

Tensor class_numberer(const Node& n) {
  Array classes = list(n, {"classes_strings"});
  Extents numbers(classes.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  return translate_either_way(n, classes, Array::of(numbers, classes.shape()));
}

Tensor label_encoder(const Node& n) {
  return translate(
      n, list(n, {"keys_tensor", "keys_strings", "keys_int64s", "keys_floats"}),
      list_tensor(n, {"values_tensor", "values_strings", "values_int64s", "values_floats"}));
}

/// The keys and the values of input 0.
const Tensors& entries(const Node& n) {
  require(n.value(0).form == Form::Map, "the input must be a map");
  return n.value(0).parts;
}

/// [1, `width`] of `blank`, with each value at its position unless that is `width`.
Tensor placed(Tensor values, Tensor positions, const Dim& width, Tensor blank) {
  Tensor row = scatter_at(prim::fill(blank, {width + 1}), {positions}, values, Combine::Replace);
  return unsqueeze(narrow(row, 0, 0, width), {0});
}

Tensor dict_vectorizer(const Node& n) {
  Array vocabulary = list(n, {"string_vocabulary", "int64_vocabulary"});
  Tensor values = entries(n)[1];
  return placed(values, find(vocabulary, entries(n)[0]), vocabulary.size(),
                zeros(n.graph(), {values.dtype(), {}}));
}

Tensor cast_map(const Node& n) {
  constexpr DType kTargets[] = {DType::F32, DType::String, DType::I64};
  DType dtype = kTargets[n.choice("cast_to", {"TO_FLOAT", "TO_STRING", "TO_INT64"})];
  Tensor keys = entries(n)[0];
  Tensor values = convert(entries(n)[1], dtype);
  if (n.choice("map_form", {"DENSE", "SPARSE"}) == 0) {
    return unsqueeze(take(values, top_k(keys, keys.dim(0), 0, false), 0), {0});
  }
  int64_t width = n.int_attr("max_map", 1);
  require(width > 0, "max_map must be positive, not {}", width);
  require_all((keys >= 0) & (keys < width), "a key is negative, or is not below max_map");
  return placed(values, keys, width, convert(scalar(n.graph(), DType::F32, 0), dtype));
}

Traced zip_map(const Node& n) {
  Tensor labels = class_labels(n);
  Tensor scores = feature_rows(n);
  return {
      Form::Maps,
      {labels, with_shape(scores, {scores.dim(0), labels.dim(0)}, "the scores and the labels")}};
}

constexpr Operator kFeatures[] = {
    {"ai.onnx.ml.ArrayFeatureExtractor", 1, array_feature_extractor},
    {"ai.onnx.ml.Binarizer", 1,
     [](const Node& n) { return cast(n[0] > n.float_attr("threshold", 0), n[0].dtype()); }},
    {"ai.onnx.ml.Scaler", 1, scaler},
    {"ai.onnx.ml.Normalizer", 1, normalizer},
    {"ai.onnx.ml.Imputer", 1, imputer},
    {"ai.onnx.ml.FeatureVectorizer", 1, feature_vectorizer},
    {"ai.onnx.ml.OneHotEncoder", 1, one_hot_encoder},
    {"ai.onnx.ml.CategoryMapper", 1, category_mapper},
    {"ai.onnx.ml.LabelEncoder", 1, class_numberer},
    {"ai.onnx.ml.LabelEncoder", 2, label_encoder},
    {"ai.onnx.ml.DictVectorizer", 1, dict_vectorizer},
    {"ai.onnx.ml.CastMap", 1, cast_map},
    {"ai.onnx.ml.ZipMap", 1, zip_map},
};

}  // namespace

Operators ml_features_operators() { return kFeatures; }

}  // namespace braze::onnx
