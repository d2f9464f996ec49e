// If, Loop and Scan.
#include "onnx/control.h"

namespace braze::onnx {
namespace {

Tensor tensor_of(const Traced& value) {
  require(value.form == Form::Tensor, "the body gives something else where a tensor is needed");
  return value.parts[0];
}

Tensor as_scalar(Tensor x, DType dtype) {
  if (!x) return x;
  require(x.dtype() == dtype, "expected one {}, not {}", dtype, x.type());
  return reshape(x, {});
}

void require_signature(const GraphDef& body, int inputs, int least_outputs) {
  require(std::ssize(body.inputs) == inputs && std::ssize(body.outputs) >= least_outputs,
          "the body has {} inputs and {} outputs, and needs {} and at least {}", body.inputs.size(),
          body.outputs.size(), inputs, least_outputs);
}

Traceds conditional(const Node& n) {
  const GraphDef& then = n.subgraph("then_branch");
  const GraphDef& otherwise = n.subgraph("else_branch");
  auto shared = std::ssize(then.captures);
  return branch(n.scope(), as_scalar(n[0], DType::Bool),
                n.scope().find(join(then.captures, otherwise.captures)),
                [&](Scope& scope, bool side, const Traceds& captured) {
                  return side ? scope.run(then, {}, part(captured, 0, shared))
                              : scope.run(otherwise, {}, part(captured, shared));
                });
}

Traceds loop(const Node& n) {
  const GraphDef& body = n.subgraph("body");
  Traceds initial = part(n.values(), std::min(n.input_count(), 2));
  int count = static_cast<int>(initial.size());
  require_signature(body, 2 + count, 1 + count);
  auto as_declared = [&](Tensor x, int input) -> Traced {
    const auto& shape = body.inputs[input].type.shape;
    return shape && shape->size() == 1 ? unsqueeze(x, {0}) : x;
  };
  auto trip = [&](Scope& scope, Tensor number, const Traceds& carried, const Traceds& captured) {
    Traceds header{as_declared(number, 0), as_declared(scalar(number.graph(), DType::Bool, 1), 1)};
    Traceds outputs = scope.run(body, join(header, carried), captured);
    // A loop with a trip count and no condition ignores its body's.
    bool listens = n.has_input(1) || !n.has_input(0);
    return Trip{listens ? as_scalar(tensor_of(outputs[0]), DType::Bool) : Tensor(),
                part(outputs, 1, 1 + count), map(part(outputs, 1 + count), tensor_of)};
  };
  return repeat(n.scope(), {as_scalar(n.optional_input(0), DType::I64),
                            as_scalar(n.optional_input(1), DType::Bool), initial,
                            n.scope().find(body.captures), part(body.outputs, 1 + count), trip});
}

/// A list attribute of Scan, which has a number for each of `count` values.
Extents per_value(const Node& n, std::string_view name, int64_t count) {
  Extents values = n.ints_attr(name, Extents(count));
  require(std::ssize(values) == count, "\"{}\" has {} numbers, not {}", name, values.size(), count);
  return values;
}

/// The number of Scan's inputs that are state, among `count`.
int state_count(const Node& n, int count) {
  int64_t scanned = n.int_attr("num_scan_inputs");
  require(0 < scanned && scanned <= count, "cannot scan {} of {} inputs", scanned, count);
  return count - static_cast<int>(scanned);
}

/// The one size that all of `tensors` have along their first axis.
Dim common_length(const Tensors& tensors) {
  Dim length = tensors.at(0).dim(0);
  for (Tensor x : tensors) length = same_size(x.graph(), length, x.dim(0), "the scanned sizes");
  return length;
}

Traceds slices_at(const Traceds& values, Tensor number) {
  return map(values, [&](const Traced& x) { return Traced(take(tensor_of(x), number, 0)); });
}

Traceds scan(const Node& n, const Scope& scope, const Traceds& inputs, const Traceds& captured) {
  const GraphDef& body = n.subgraph("body");
  int states = state_count(n, static_cast<int>(inputs.size()));
  require_signature(body, static_cast<int>(inputs.size()), states);
  Tensors scanned = map(part(inputs, states), tensor_of);
  int64_t count = std::ssize(scanned);
  Extents axes = per_value(n, "scan_input_axes", count);
  Extents backward = per_value(n, n.opset() < 9 ? "directions" : "scan_input_directions", count);
  for (int i = 0; i < count; ++i) {
    Tensor x = move_axis(scanned[i], normalize_axis(axes[i], scanned[i].rank()), 0);
    scanned[i] = backward[i] != 0 ? flip(x, 0) : x;
  }

  auto trip = [&](Scope& inner, Tensor number, const Traceds& carried, const Traceds& all) {
    Traceds outputs =
        inner.run(body, join(carried, slices_at(part(all, 0, count), number)), part(all, count));
    return Trip{{}, part(outputs, 0, states), map(part(outputs, states), tensor_of)};
  };
  Traceds results = repeat(scope, {from_size(scope.region().graph, common_length(scanned)),
                                   {},
                                   part(inputs, 0, states),
                                   join(Traceds(scanned.begin(), scanned.end()), captured),
                                   part(body.outputs, states),
                                   trip});

  int64_t collected = std::ssize(results) - states;
  axes = per_value(n, "scan_output_axes", collected);
  backward = per_value(n, "scan_output_directions", collected);
  for (int i = 0; i < collected; ++i) {
    Tensor& x = results[states + i].parts[0];
    x = move_axis(backward[i] != 0 ? flip(x, 0) : x, 0, normalize_axis(axes[i], x.rank()));
  }
  return results;
}

Traceds plain_scan(const Node& n) {
  return scan(n, n.scope(), n.values(), n.scope().find(n.subgraph("body").captures));
}

Traceds batched_scan(const Node& n) {
  require(n.input_count() > 1 && !n.has_input(0), "Scan needs inputs, and takes no sequence_lens");
  const GraphDef& body = n.subgraph("body");
  Traceds inputs = part(n.values(), 1);
  int64_t count = std::ssize(inputs);
  auto trip = [&](Scope& scope, Tensor number, const Traceds&, const Traceds& all) {
    Traceds results = scan(n, scope, slices_at(part(all, 0, count), number), part(all, count));
    return Trip{{}, {}, map(results, tensor_of)};
  };
  return repeat(n.scope(), {from_size(n.graph(), common_length(map(inputs, tensor_of))),
                            {},
                            {},
                            join(inputs, n.scope().find(body.captures)),
                            body.outputs,
                            trip});
}

constexpr Operator kControl[] = {
    {"If", 1, conditional, kKeepsHalves},
    {"Loop", 1, loop, kKeepsHalves},
    {"Scan", 8, batched_scan, kKeepsHalves},
    {"Scan", 9, plain_scan, kKeepsHalves},
};

}  // namespace

Operators control_operators() { return kControl; }

}  // namespace braze::onnx
