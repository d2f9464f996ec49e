// Each scalar op in compiled code: exact ones against the evaluator, the others against libm.
#include <cmath>

#include "arrays.h"
#include "base/ranges.h"
#include "compiled.h"
#include "graph/evaluate.h"
#include "graph/primitives.h"
#include "random.h"

namespace braze::test {
namespace {

using enum DType;
using enum ScalarOp;
using Real = long double;

struct Approximation {
  ScalarOp op;
  Real (*exact)(Real, Real);
  double ulps;
};

// The limits of tanh and erf are their worst errors over all f32 from 0.03 up.
const Approximation kApproximations[] = {
    {Exp, [](Real x, Real) { return std::exp(x); }, 2},
    {Expm1, [](Real x, Real) { return std::expm1(x); }, 2.5},
    {Log, [](Real x, Real) { return std::log(x); }, 2},
    {Log1p, [](Real x, Real) { return std::log1p(x); }, 2.5},
    {Tanh, [](Real x, Real) { return std::tanh(x); }, 5.3},
    {Erf, [](Real x, Real) { return std::erf(x); }, 6.2},
    {Sin, [](Real x, Real) { return std::sin(x); }, 2.5},
    {Cos, [](Real x, Real) { return std::cos(x); }, 2.5},
    {Atan, [](Real x, Real) { return std::atan(x); }, 2.5},
    // The C library's long double pow takes -2^63 to be odd.
    {Pow, [](Real x, Real y) { return std::pow(y == -0x1p63L ? std::abs(x) : x, y); }, 2},
};

/// Three vectors, of which the first two hold all pairs of edge values, and then `more` others.
std::vector<Array> operands(DType dtype, int more) {
  Random random(seeds(1)[0]);
  std::vector<std::vector<Scalar>> columns(3);
  std::vector<Scalar> edges = edge_values(dtype);
  for (Scalar a : edges) {
    for (Scalar b : edges) {
      columns[0].push_back(a);
      columns[1].push_back(b);
      columns[2].push_back(random.of(edges));
    }
  }
  for (auto& column : columns) {
    for (int i = 0; i < more; ++i) {
      double reach = random.of({1e-3, 1.0, 2.0, 6.0, 110.0, 800.0, 1e5});
      column.push_back(random.one_in(2) ? random.any(dtype)
                                        : Scalar::real(dtype, random.real(-reach, reach)));
    }
  }
  return map(columns, array_of);
}

Tensors add_inputs(Graph& graph, const std::vector<Array>& arrays) {
  return map(arrays, [&](const Array& x) { return graph.add_input({x.dtype(), {x.size()}}); });
}

/// Each op and conversion of `x` whose result is defined to the bit.
Tensors exact_results(const Tensors& x) {
  DType dtype = x[0].dtype();
  Tensors results;
  for (const ScalarOpInfo& row : scalar_ops()) {
    bool is_exact = row.op < Select && !contains(map(kApproximations, &Approximation::op), row.op);
    if (!is_exact || !accepts(row.op, dtype) || is_half(dtype)) continue;
    results.push_back(prim::map(row.op, part(x, 0, row.arity)));
  }
  if (is_integer(dtype)) results.push_back(prim::map(Fma, x));
  results.push_back(prim::map(Select, {prim::cast(x[2], Bool), x[0], x[1]}));
  for (DType to : number_dtypes()) {
    results.push_back(prim::cast(x[0], to));
    if (to != Bool && dtype != Bool && size_of(to) == size_of(dtype))
      results.push_back(prim::bitcast(x[0], to));
  }
  return results;
}

TEST(ScalarCode, ExactOpsGiveTheBitsOfTheEvaluator) {
  ThreadPool threads(1);
  for (DType dtype : number_dtypes()) {
    std::vector<Array> inputs = operands(dtype, 2001);
    Graph graph;
    graph.outputs = ids_of(exact_results(add_inputs(graph, inputs)));
    std::vector<Array> expected = evaluate(graph, inputs, threads);
    for (const Target& target : part(test_targets(), 1)) {
      std::vector<Array> actual = compile_and_run(graph, inputs, target);
      for (size_t k = 0; k < actual.size(); ++k) {
        ScalarOp op = graph[graph.outputs[k]].scalar.value_or(Cast);
        for (int64_t i = 0; i < actual[k].size(); ++i) {
          Scalar a = Scalar::at(actual[k], i);
          Scalar b = Scalar::at(expected[k], i);
          // Either zero is the minimum and the maximum of the two.
          if (is_identical(a, b) ||
              ((op == Min || op == Max) && a.to_real() == 0 && b.to_real() == 0))
            continue;
          ADD_FAILURE() << fmt::format("{} of {} {}, {} to {} on {} is {}, not {}", op, dtype,
                                       Scalar::at(inputs[0], i), Scalar::at(inputs[1], i), a.dtype,
                                       target.cpu, a, b);
          break;
        }
      }
    }
  }
}

TEST(ScalarCode, ApproximationsKeepTheirRelativeAccuracyEverywhere) {
  for (DType dtype : {F32, F64}) {
    std::vector<Array> inputs = operands(dtype, static_cast<int>(seeds(10001).size()));
    Graph graph;
    Tensors x = add_inputs(graph, inputs);
    for (const Approximation& row : kApproximations) {
      graph.outputs.push_back(prim::map(row.op, part(x, 0, info(row.op).arity)).id());
    }
    for (const Target& target : part(test_targets(), 1)) {
      std::vector<Array> outputs = compile_and_run(graph, inputs, target);
      for (size_t k = 0; k < outputs.size(); ++k) {
        const auto& [op, exact, limit] = kApproximations[k];
        double worst = 0;
        std::string where;
        for (int64_t i = 0; i < outputs[k].size(); ++i) {
          double a = Scalar::at(inputs[0], i).to_real();
          double b = Scalar::at(inputs[1], i).to_real();
          double error = ulps(Scalar::at(outputs[k], i), exact(a, b));
          if (error <= worst) continue;
          worst = error;
          where = fmt::format("{}, {} gives {}", a, b, Scalar::at(outputs[k], i));
        }
        EXPECT_LE(worst, limit) << fmt::format("{} of {} on {}: {}", op, dtype, target.cpu, where);
        RecordProperty(fmt::format("{}_{}", op, dtype), fmt::format("{:.2f}", worst));
      }
    }
  }
}

}  // namespace
}  // namespace braze::test
