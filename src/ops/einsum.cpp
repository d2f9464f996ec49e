#include "ops/einsum.h"

#include <bitset>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/ranges.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

/// One character for each axis. The axes under an ellipsis take the characters just below 'A'.
using Labels = std::string;
using LabelSet = std::bitset<128>;
using Sizes = std::map<char, Dim>;

constexpr int kMostUnnamedAxes = 'A' - 1;

/// Every order of contraction is tried for this many operands or fewer.
constexpr size_t kMostOperandsSearched = 6;

struct Term {
  Tensor x;
  Labels labels;
};

LabelSet set_of(const Labels& labels) {
  LabelSet set;
  for (char label : labels) set.set(label);
  return set;
}

/// The first occurrence of each of `labels` that is in `wanted`.
Labels select(const Labels& labels, LabelSet wanted) {
  Labels result;
  for (char label : labels) {
    if (wanted[label]) result += label;
    wanted.reset(label);
  }
  return result;
}

/// The labels that `text` gives, where an ellipsis stands for `unnamed` axes.
Labels parse_labels(std::string_view text, int unnamed) {
  require(unnamed <= kMostUnnamedAxes, "an ellipsis cannot stand for {} axes", unnamed);
  Labels labels;
  for (size_t i = 0, ellipsis = text.find("..."); i < text.size(); ++i) {
    if (i == ellipsis) {
      for (int axis = unnamed; axis > 0; --axis) labels += static_cast<char>('A' - axis);
      i += 2;
    } else {
      bool is_letter = ('a' <= text[i] && text[i] <= 'z') || ('A' <= text[i] && text[i] <= 'Z');
      require(is_letter, "\"{}\" must be letters with at most one ellipsis", text);
      labels += text[i];
    }
  }
  return labels;
}

std::vector<Term> parse_inputs(std::string_view text, const Tensors& operands) {
  size_t count = std::ranges::count(text, ',') + 1;
  require(count == operands.size(), "\"{}\" names {} operands, but there are {}", text, count,
          operands.size());
  return map(operands, [&](Tensor x) {
    std::string_view own = text.substr(0, text.find(','));
    text.remove_prefix(std::min(own.size() + 1, text.size()));
    Labels labels = parse_labels(own, x.rank() + 3 - static_cast<int>(own.size()));
    require(std::ssize(labels) == x.rank(), "\"{}\" does not fit {}", own, x.type());
    return Term{x, labels};
  });
}

/// With no `text` the result has the unnamed axes, then the labels that occur once, in order.
Labels parse_output(std::optional<std::string_view> text, const std::vector<Term>& terms) {
  std::map<char, int> uses;
  for (const Term& term : terms) {
    for (char label : term.labels) ++uses[label];
  }
  Labels labels;
  if (!text) {
    for (auto [label, count] : uses) labels.append(label < 'A' || count == 1 ? 1 : 0, label);
    return labels;
  }
  labels = parse_labels(*text, uses.empty() ? 0 : 'A' - uses.begin()->first);
  for (char label : labels) {
    require(uses.erase(label) == 1, "the output's label {} is repeated, or is in no input", label);
  }
  return labels;
}

/// `term` with its axes as `labels` say. It repeats along labels that it lacks, and a label that it
/// has twice takes the diagonal.
Tensor arrange(const Term& term, const Labels& labels, const Sizes& sizes) {
  Shape shape = map(labels, [&](char label) { return sizes.at(label); });
  Index axes = axes_of(shape);
  return prim::view(term.x, shape, map(term.labels, [&](char l) { return axes[labels.find(l)]; }));
}

Sizes agree_on_sizes(const std::vector<Term>& terms) {
  Sizes sizes;
  for (const auto& [x, labels] : terms) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      Dim size = same_size(x.graph(), x.dim(axis), x.shape()[labels.find(labels[axis])],
                           "the axes of a diagonal");
      Dim& known = sizes.try_emplace(labels[axis], size).first->second;
      known = broadcast_shapes(x.graph(), {known}, {size})[0];
    }
  }
  return sizes;
}

/// Drops the axes of size 1, so that their labels cost nothing in this term.
Term fit(const Term& term, const Sizes& sizes) {
  Axes ones;
  Labels labels;
  for (int axis = 0; axis < term.x.rank(); ++axis) {
    term.x.dim(axis) == 1 ? ones.push_back(axis) : labels.push_back(term.labels[axis]);
  }
  Shape shape = map(labels, [&](char label) { return sizes.at(label); });
  return {broadcast_to(squeeze(term.x, ones), shape), labels};
}

/// The labels that something other than terms `a` and `b` has.
LabelSet needed_beside(const std::vector<LabelSet>& terms, size_t a, size_t b, LabelSet output) {
  for (size_t i = 0; i < terms.size(); ++i) output |= i == a || i == b ? LabelSet() : terms[i];
  return output;
}

struct Choice {
  size_t a = 0;
  size_t b = 1;
  double cost = INFINITY;
};

/// The pair to contract first. The cost counts multiplications and elements stored.
Choice choose_pair(const std::vector<LabelSet>& terms, LabelSet output, const Sizes& sizes) {
  constexpr double kCostOfStore = 16;
  auto volume = [&](LabelSet set) {
    double count = 1;
    for (auto& [label, size] : sizes) count *= set[label] ? static_cast<double>(estimate(size)) : 1;
    return count;
  };
  Choice best;
  for (size_t b = 1; b < terms.size(); ++b) {
    for (size_t a = 0; a < b; ++a) {
      std::vector<LabelSet> after = terms;
      after[a] = (terms[a] | terms[b]) & needed_beside(terms, a, b, output);
      after.erase(after.begin() + static_cast<int64_t>(b));
      double cost = volume(terms[a] | terms[b]) + kCostOfStore * volume(after[a]);
      if (after.size() > 1 && terms.size() <= kMostOperandsSearched) {
        cost += choose_pair(after, output, sizes).cost;
      }
      if (cost < best.cost) best = {a, b, cost};
    }
  }
  return best;
}

}  // namespace

Tensor einsum(std::string_view equation, const Tensors& operands) {
  std::string spelled(equation);
  std::erase(spelled, ' ');
  std::string_view text = spelled;
  size_t arrow = text.find("->");
  std::vector<Term> terms = parse_inputs(text.substr(0, arrow), operands);
  Labels output = parse_output(
      arrow == text.npos ? std::nullopt : std::optional(text.substr(arrow + 2)), terms);
  Sizes sizes = agree_on_sizes(terms);
  for (Term& term : terms) {
    require(term.x.dtype() == operands[0].dtype(), "cannot multiply {} by {}", operands[0].type(),
            term.x.type());
    term = fit(term, sizes);
  }

  auto sets = [&] { return map(terms, [](const Term& term) { return set_of(term.labels); }); };
  // Replaces term `a` by its product with term `b`, if that is another, summed over what no other
  // term needs.
  auto absorb = [&](size_t a, size_t b) {
    LabelSet needed = needed_beside(sets(), a, b, set_of(output));
    Labels own = terms[a].labels + terms[b].labels;
    Labels kept = select(output + own, needed & set_of(own));
    Labels summed = select(own, ~needed);
    int count = static_cast<int>(summed.size());
    if (a == b && count == 0) return;
    Tensor x = arrange(terms[a], kept + summed, sizes);
    Tensor y = arrange(terms[b], kept + summed, sizes);
    terms[a] = {a == b       ? prim::reduce(ScalarOp::Add, x, count)
                : count == 0 ? x * y
                             : prim::contract(x, y, count),
                kept};
  };
  for (size_t i = 0; i < terms.size(); ++i) absorb(i, i);
  while (terms.size() > 1) {
    Choice pair = choose_pair(sets(), set_of(output), sizes);
    absorb(pair.a, pair.b);
    terms.erase(terms.begin() + static_cast<int64_t>(pair.b));
  }
  return arrange(terms[0], output, sizes);
}

}  // namespace braze::ops
