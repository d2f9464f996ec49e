#include "onnx/control.h"

#include <array>

#include "graph/fold.h"

namespace braze::onnx {
namespace {

/// The message of the mistake that `build` finds in the model, if any.
std::optional<std::string> mistake_in(const std::function<void()>& build) {
  try {
    build();
    return {};
  } catch (const NeedsExample&) {
    throw;
  } catch (const VariesInLoop&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  }
}

void fail_if(Tensor condition, const std::string& message) {
  std::string pattern;
  for (char c : message) pattern.append(c == '{' || c == '}' ? 2 : 1, c);
  require_equal(condition.graph(), prim::bind(cast(condition, DType::I64), {}), 0, pattern);
}

bool settle(const Scope& scope, Tensor condition) {
  Inputs& inputs = scope.frame().context.inputs;
  if (auto known = known_elements(condition)) return inputs.settle(scope.region(), known->at(0));
  return inputs.settle(scope.region(), condition).values<bool>()[0];
}

/// Gives `a` and `b` the same structure, if packing can.
bool reconcile(Graph& graph_a, Traced& a, Graph& graph_b, Traced& b) {
  if (same_structure(a, b)) return true;
  std::optional<ElementType> type = element_type({a, b});
  if (!type) return false;
  a = Traced(as_packed(graph_a, a, *type));
  b = Traced(as_packed(graph_b, b, *type));
  return true;
}

/// A region of its own inside that of `scope`.
struct Inner {
  explicit Inner(const Scope& outer)
      : graph(outer.region().graph.sibling()),
        region{*graph, &outer.region()},
        scope(outer.nested(region)) {}

  std::shared_ptr<Graph> graph;
  Region region;
  Scope scope;
};

Tensor enters(Graph& graph, Tensor condition, Tensor number, Tensor limit) {
  if (!condition) condition = scalar(graph, DType::Bool, 1);
  return limit ? condition & (number < limit) : condition;
}

Traceds without_trips(Graph& graph, const Loop& loop) {
  return join(loop.initial, map(loop.collected, [&](const Declaration& output) -> Traced {
                Shape shape = map(output.type.shape.value_or(std::vector<Size>()),
                                  [](const Size& size) -> Dim { return size.number.value_or(0); });
                return zeros(graph,
                             {output.type.dtype.value_or(DType::F32), join(Shape{0}, shape)});
              }));
}

Traceds unroll(const Scope& scope, const Loop& loop) {
  constexpr int kMostTrips = 4096;
  Graph& graph = scope.region().graph;
  Trip trip{loop.condition, loop.initial, {}};
  std::vector<Tensors> collected(loop.collected.size());
  for (int count = 0;; ++count) {
    Tensor number = from_size(graph, count);
    if (!settle(scope, enters(graph, trip.again, number, loop.limit))) {
      if (count == 0) return without_trips(graph, loop);
      return join(trip.carried,
                  map(collected, [](const Tensors& all) { return Traced(stack(all, 0)); }));
    }
    require(count < kMostTrips, "a loop that changes a rank is unrolled, for at most {} trips",
            kMostTrips);
    Scope inner = scope.nested(scope.region());
    trip = loop.body(inner, number, trip.carried, loop.captured);
    for (size_t i = 0; i < collected.size(); ++i) collected[i].push_back(trip.collected[i]);
  }
}

/// Builds a loop's body on the assumption that it changes nothing, and again after each change that
/// it is seen to make: to a value's elements, to one of its sizes, to a sequence's length.
class Fixpoint {
 public:
  Fixpoint(const Scope& scope, const Loop& loop)
      : scope_(scope), graph_(scope.region().graph), loop_(loop) {}

  /// None if the loop changes a form or a rank.
  std::optional<Traceds> solve() {
    for (;;) {
      Inner inner(scope_);
      Tensor number = inner.region.carry({DType::I64, {}});
      Traceds carried = enter(inner.region);
      Trip trip = loop_.body(inner.scope, number, carried, inner.region.capture(loop_.captured));
      bool stable = true;
      for (int i = 0; i < std::ssize(carried); ++i) {
        if (!varying_.contains(i) && trip.carried[i] == carried[i]) continue;
        bool was_packed = loop_.initial[i].packed;
        if (!reconcile(graph_, loop_.initial[i], *inner.graph, trip.carried[i])) return {};
        stable &= !varying_.insert(i).second;
        if (loop_.initial[i].packed == was_packed) {
          stable &= !free_sizes(i, trip.carried[i]);
        } else {
          std::erase_if(free_, [&](const auto& size) { return size[0] == i; });
          stable = false;
        }
      }
      if (stable) return finish(inner, number, trip);
    }
  }

 private:
  /// Whether `next` shows more sizes of carried value `i` to change.
  bool free_sizes(int i, const Traced& next) {
    size_t before = free_.size();
    for (int k = 0; k < std::ssize(next.parts); ++k) {
      for (int axis = 0; axis < next.parts[k].rank(); ++axis) {
        if (next.parts[k].dim(axis) != loop_.initial[i].parts[k].dim(axis))
          free_.insert({i, k, axis});
      }
    }
    return free_.size() > before;
  }

  /// The carried values inside the body. Those that vary are its first inputs.
  Traceds enter(Region& region) const {
    Traceds carried = loop_.initial;
    for (int i : varying_) {
      for (int k = 0; k < std::ssize(carried[i].parts); ++k) {
        Type type = carried[i].parts[k].type();
        sym::Exprs binds;
        for (int axis = 0; axis < std::ssize(type.shape); ++axis) {
          if (free_.contains({i, k, axis}))
            type.shape[axis] = binds.emplace_back(graph_.new_symbol());
        }
        carried[i].parts[k] = region.carry(type, binds);
      }
    }
    for (int i = 0; i < std::ssize(carried); ++i) {
      if (!varying_.contains(i)) carried[i] = region.capture(carried[i]);
    }
    return carried;
  }

  Traceds finish(Inner& inner, Tensor number, const Trip& trip) const {
    std::vector<int> varying(varying_.begin(), varying_.end());
    Tensor limit = loop_.limit ? inner.region.capture(loop_.limit) : Tensor();
    Tensors next{enters(*inner.graph, trip.again, number + 1, limit), number + 1};
    inner.graph->outputs =
        ids_of(join(next, parts_of(pick(trip.carried, varying)), trip.collected));

    Tensor zero = from_size(graph_, 0);
    Tensors carried = join(Tensors{zero}, parts_of(pick(loop_.initial, varying)));
    Tensors results =
        prim::while_loop(enters(graph_, loop_.condition, zero, loop_.limit), carried,
                         part(inner.region.arguments, std::ssize(carried)), inner.graph);
    Traceds last = with_parts(pick(loop_.initial, varying), part(results, 1));
    Traceds values = loop_.initial;
    for (size_t k = 0; k < varying.size(); ++k) values[varying[k]] = last[k];
    for (Tensor x : part(results, std::ssize(carried))) values.emplace_back(with_trips(x, trip));
    return values;
  }

  /// A collected value, with the number of trips as its first size if only the limit ends the loop.
  Tensor with_trips(Tensor x, const Trip& trip) const {
    auto holds = [](Tensor t) { return !t || uniform_value(t) == Scalar{DType::Bool, 1}; };
    auto limit = loop_.limit ? known_elements(loop_.limit) : std::nullopt;
    if (!limit || !holds(loop_.condition) || !holds(trip.again)) return x;
    return narrow(x, 0, 0, sym::max(limit->at(0), 0));
  }

  const Scope& scope_;
  Graph& graph_;
  Loop loop_;  ///< With the initial sequences packed where they change length.
  std::set<int> varying_;
  std::set<std::array<int, 3>> free_;  ///< The value, part and axis of each size that changes.
};

}  // namespace

Traceds branch(const Scope& scope, Tensor condition, const Traceds& captured, const Side& side) {
  auto take_side = [&](bool which) {
    Scope inner = scope.nested(scope.region());
    return side(inner, which, captured);
  };
  if (auto known = uniform_value(condition)) return take_side(known->bits != 0);

  Inner sides[] = {Inner(scope), Inner(scope)};
  Traceds results[2];
  for (bool which : {true, false}) {
    Inner& inner = sides[which];
    auto build = [&] { results[which] = side(inner.scope, which, inner.region.capture(captured)); };
    if (auto mistake = mistake_in(build)) {
      fail_if(which ? condition : ~condition, *mistake);
      return take_side(!which);
    }
  }
  auto& [otherwise, then] = results;
  require(then.size() == otherwise.size(), "one branch has {} outputs, and the other {}",
          then.size(), otherwise.size());
  for (size_t i = 0; i < then.size(); ++i) {
    if (!reconcile(*sides[1].graph, then[i], *sides[0].graph, otherwise[i])) {
      return take_side(settle(scope, condition));
    }
  }
  for (bool which : {true, false}) sides[which].graph->outputs = ids_of(parts_of(results[which]));
  return with_parts(
      then, prim::if_else(condition, sides[0].region.arguments, sides[1].graph, sides[0].graph));
}

Traceds repeat(const Scope& scope, const Loop& loop) {
  Graph& graph = scope.region().graph;
  std::optional<Traceds> results;
  try {
    if (auto mistake = mistake_in([&] { results = Fixpoint(scope, loop).solve(); })) {
      fail_if(enters(graph, loop.condition, from_size(graph, 0), loop.limit), *mistake);
      return without_trips(graph, loop);
    }
  } catch (const VariesInLoop&) {
    return unroll(scope, loop);
  }
  return results ? *results : unroll(scope, loop);
}

}  // namespace braze::onnx
