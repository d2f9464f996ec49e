// Compiled code against the reference evaluator.
#include <cmath>

#include "base/error.h"
#include "base/ranges.h"
#include "base/scalar.h"
#include "braze/inspect.h"
#include "graph/evaluate.h"
#include "session/state.h"

namespace braze {
namespace {

using Difference = std::optional<std::string>;

Difference difference(const Array& got, const Array& wanted, double tolerance) {
  if (got.dtype() != wanted.dtype() || got.shape() != wanted.shape()) {
    return fmt::format("it is {}, not {}", type_name(got), type_name(wanted));
  }
  double error = 0;
  double norm = 0;
  for (int64_t i = 0; i < got.size(); ++i) {
    if (got.dtype() == DType::String) {
      if (got.string(i) == wanted.string(i)) continue;
      return fmt::format("element {} is {:?}, not {:?}", i, got.string(i), wanted.string(i));
    }
    Scalar a = Scalar::at(got, i);
    Scalar b = Scalar::at(wanted, i);
    if (is_float(a.dtype)) {
      double x = a.to_real();
      double y = b.to_real();
      if (std::isnan(x) && std::isnan(y)) continue;
      if (std::isfinite(x) && std::isfinite(y)) {
        error += (x - y) * (x - y);
        norm += y * y;
        continue;
      }
    }
    if (a != b) return fmt::format("element {} is {}, not {}", i, a, b);
  }
  if (error <= tolerance * tolerance * norm) return {};
  return fmt::format("its relative error is {:.2g}", std::sqrt(error / norm));
}

Difference difference(const Value& got, const Value& wanted, double tolerance) {
  if (got.parts.size() != wanted.parts.size()) {
    return fmt::format("it has {} parts, not {}", got.parts.size(), wanted.parts.size());
  }
  for (size_t i = 0; i < got.parts.size(); ++i) {
    if (auto how = difference(got.parts[i], wanted.parts[i], tolerance)) return how;
  }
  return {};
}

class Comparison {
 public:
  Comparison(Session::State& state, std::vector<Value> feeds, double tolerance)
      : state_(state), feeds_(std::move(feeds)), tolerance_(tolerance) {
    for (const onnx::NodeDef& node : state.source.outline().graph.nodes) {
      for (const std::string& name : node.outputs) {
        if (name.empty()) continue;
        names_.push_back(name);
        nodes_.push_back(&node);
      }
    }
    // This run settles whether the model's guesses hold, which the evaluator does not try again.
    state.variants.run(feeds_, {}, {}, {});
    auto [graph, interface] = state.variants.import(feeds_, names_);
    wanted_ = interface.results(evaluate(*graph, interface.arguments(feeds_), state.threads));
  }

  int size() const { return static_cast<int>(names_.size()); }

  /// The first value that differs, when those from `first` on are outputs too.
  std::optional<Mismatch> exposing(int first) const {
    std::vector<Value> got = state_.variants.run(feeds_, part(names_, first), {}, {});
    int outputs = static_cast<int>(state_.ports.outputs().size());
    for (int i = 0; i < size(); ++i) {
      std::optional<int> at = state_.ports.output_position(names_[i]);
      if (!at && i < first) continue;
      const Value& value = got[at.value_or(outputs + i - first)];
      if (auto how = difference(value, wanted_[outputs + i], tolerance_)) {
        return Mismatch{nodes_[i]->name, nodes_[i]->op, names_[i], *how};
      }
    }
    return {};
  }

 private:
  Session::State& state_;
  std::vector<Value> feeds_;
  double tolerance_;
  std::vector<std::string> names_;
  std::vector<const onnx::NodeDef*> nodes_;
  std::vector<Value> wanted_;
};

}  // namespace

std::optional<Mismatch> verify(const Session& session, std::vector<Feed> feeds, double tolerance) {
  Comparison comparison(session.state(), session.state().ports.arrange(std::move(feeds)),
                        tolerance);
  std::optional<Mismatch> mismatch = comparison.exposing(comparison.size());
  if (!mismatch) return {};
  // Exposing a value stops it from being fused, which may hide the fault. So search for the most
  // that can be exposed with the fault still there, starting with everything.
  for (int hides = -1, shows = comparison.size(), first = 0; shows - hides > 1;
       first = (hides + shows) / 2) {
    std::optional<Mismatch> earlier = comparison.exposing(first);
    (earlier ? shows : hides) = first;
    if (earlier) mismatch = earlier;
  }
  return mismatch;
}

}  // namespace braze
