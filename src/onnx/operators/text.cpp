// Operators on strings and on sequences of tokens.
#include "onnx/operators/lists.h"
#include "ops/indexing.h"
#include "ops/ordering.h"
#include "ops/strings.h"

namespace braze::onnx {
namespace {

Tensor string_normalizer(const Node& n) {
  Tensor words = reshape(n[0], {-1});
  require(n[0].rank() == 1 || n[0].rank() == 2, "the input must be [C] or [1, C], not {}",
          n[0].type());
  same_size(n.graph(), words.dim(0), n[0].dim(-1), "the number of words and the last axis");
  if (n.has("stopwords")) {
    Tensor stops = list_tensor(n, {"stopwords"});
    Tensor is_stop = n.flag("is_case_sensitive")
                         ? equal_strings(unsqueeze(words, {1}), stops)
                         : equal_strings(unsqueeze(to_lower(words), {1}), to_lower(stops));
    words = compress(words, ~reduce(ScalarOp::Or, is_stop, {1}), 0);
  }
  int action = n.choice("case_change_action", {"NONE", "LOWER", "UPPER"});
  if (action > 0) words = action == 1 ? to_lower(words) : to_upper(words);
  words = pad(words, {0}, {1 - sym::min(words.dim(0), 1)}, string_scalar(n.graph(), ""));
  return along(words, n[0].rank() - 1, n[0].rank());
}

Tensors string_split(const Node& n) {
  return split_strings(n[0], n.string_attr("delimiter", ""), n.int_attr("maxsplit", -1));
}

/// The tokens of the input and of the pool, both as numbers.
std::pair<Tensor, Extents> numbered_tokens(const Node& n) {
  if (!n.has("pool_strings")) return {cast(n[0], DType::I64), n.ints_attr("pool_int64s")};
  std::vector<std::string> pool = n.strings_attr("pool_strings");
  std::map<std::string_view, int64_t> last;
  for (int64_t i = 0; i < std::ssize(pool); ++i) last[pool[i]] = i;
  return {find(list(n, {"pool_strings"}), n[0]),
          map(pool, [&](const std::string& token) { return last[token]; })};
}

/// f32[rows, `width` + 1]: how often each n-gram occurs, with those outside the pool counted last.
Tensor count_ngrams(const Node& n, int64_t width) {
  constexpr int64_t kMostSkips = 256;
  auto [tokens, pool] = numbered_tokens(n);
  tokens = along(tokens, 2 - tokens.rank(), 2);
  Extents starts = join(n.attr<Extents>("ngram_counts"), Extents{std::ssize(pool)});
  require(starts[0] >= 0 && std::ranges::is_sorted(starts), "ngram_counts does not fit the pool");
  Extents columns = n.attr<Extents>("ngram_indexes");
  int64_t skips = n.int_attr("max_skip_count");
  require(0 <= skips && skips <= kMostSkips, "max_skip_count must be from 0 to {}", kMostSkips);

  Tensor counts = zeros(n.graph(), {DType::F32, {tokens.dim(0), width + 1}});
  for (int64_t length = 1, seen = 0; length < std::ssize(starts); ++length) {
    std::vector<Extents> grams;
    for (int64_t at = starts[length - 1]; at + length <= starts[length]; at += length) {
      grams.push_back(part(pool, at, at + length));
    }
    seen += std::ssize(grams);
    require(seen <= std::ssize(columns), "the pool has more n-grams than ngram_indexes");
    if (length < n.int_attr("min_gram_length") || length > n.int_attr("max_gram_length")) continue;
    Tensor own =
        constant_vector(n, join(part(columns, seen - std::ssize(grams), seen), Extents{width}));
    for (int64_t step = 1; step <= (length == 1 ? 1 : skips + 1); ++step) {
      Shape shape{tokens.dim(0), sym::max(tokens.dim(1) - (length - 1) * step, 0), length};
      Index i = axes_of(shape);
      Tensor found =
          take(own, find_rows(grams, prim::view(tokens, shape, {i[0], i[1] + i[2] * step})), 0);
      counts = scatter_elements(counts, found, full(n.graph(), {DType::F32, found.shape()}, 1), 1,
                                Combine::Add);
    }
  }
  return counts;
}

Tensor tf_idf_vectorizer(const Node& n) {
  Extents columns = n.attr<Extents>("ngram_indexes");
  require(
      !columns.empty() && std::ranges::min(columns) >= 0 && std::ranges::max(columns) < INT32_MAX,
      "ngram_indexes must be positions in the result");
  int64_t width = std::ranges::max(columns) + 1;
  Tensor y = narrow(count_ngrams(n, width), 1, 0, width);
  int mode = n.choice("mode", {"TF", "IDF", "TFIDF"});
  if (mode == 1) y = minimum(y, 1);
  if (mode > 0 && n.has("weights")) {
    y = y * scatter_elements(zeros(n.graph(), {DType::F32, {width}}), constant_vector(n, columns),
                             list_tensor(n, {"weights"}), 0, Combine::Replace);
  }
  return n[0].rank() == 1 ? at(y, 0, 0) : y;
}

constexpr Operator kText[] = {
    {"StringConcat", 20, [](const Node& n) { return join_strings(n[0], n[1]); }},
    {"StringSplit", 20, string_split},
    {"StringNormalizer", 10, string_normalizer},
    {"RegexFullMatch", 20,
     [](const Node& n) { return matches(n[0], n.string_attr("pattern", "")); }},
    {"TfIdfVectorizer", 9, tf_idf_vectorizer},
};

}  // namespace

Operators text_operators() { return kText; }

}  // namespace braze::onnx
