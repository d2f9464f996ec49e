// Products of codes and of halves, with each kind of instruction, against the reference evaluator.
#include "arrays.h"
#include "base/ranges.h"
#include "codegen/targets.h"
#include "compiled.h"
#include "graph/evaluate.h"
#include "ops/ops.h"
#include "ops/quantization.h"
#include "random_graph.h"

namespace braze::test {
namespace {

using enum DType;
using namespace ops;  // NOLINT(google-build-using-namespace)

constexpr int64_t kDepth = 640;
constexpr int64_t kColumns = 410;

/// Any number of rows times weights of one kind.
struct Layer {
  Graph graph;
  Random random{1};
  Dim rows = graph.new_symbol();
  Tensor x = graph.add_input({F32, {rows, kDepth}}, {rows});

  Tensor bytes(DType dtype, int64_t depth, int lowest, int highest) {
    Array data(dtype, {kColumns, depth});
    for (int64_t i = 0; i < data.size(); ++i)
      Scalar::integer(dtype, random.between(lowest, highest)).store(data, i);
    return prim::constant(graph, data);
  }

  Tensor reals(const Extents& shape) {
    return prim::constant(graph, random_array(random, F32, shape, Content::Real));
  }

  void add(Tensor left, Tensor weights) {
    graph.outputs.push_back(matmul(left, swap_axes(weights, 0, 1)).id());
  }

  Layer() {
    Tensor codes = centered(cast(x * 90, U8), scalar(graph, U8, 3));
    add(codes, centered(bytes(I8, kDepth, -128, 127), {}));
    add(codes, centered(bytes(I8, kDepth, -64, 64), scalar(graph, I8, 1)));
    for (int bits : {2, 4, 8}) {
      Tensor weights = dequantize(unpack_codes(bytes(U8, kDepth * bits / 8, 0, 255), bits),
                                  reals({kColumns, kDepth / 64}) / (1 << bits),
                                  bytes(U8, kDepth / 64, 0, (1 << bits) - 1), 1, 64);
      add(x, weights);
      add(round_blocks(x, 64), weights);
    }
    for (DType half : {F16, BF16}) add(x, cast(cast(reals({kColumns, kDepth}), half), F32));
  }
};

/// The L2 norm of the difference, over that of `wanted`.
double distance(const Array& got, const Array& wanted) {
  double error = 0;
  double norm = 0;
  for (int64_t i = 0; i < wanted.size(); ++i) {
    double value = Scalar::at(wanted, i).to_real();
    error = std::hypot(error, Scalar::at(got, i).to_real() - value);
    norm = std::hypot(norm, value);
  }
  return error / norm;
}

TEST(Narrow, ProductsAreRightWithEachKindOfInstruction) {
  ThreadPool threads(2);
  Layer layer;
  std::vector inputs{random_array(layer.random, F32, {15, kDepth}, Content::Real)};
  std::vector<Array> wanted = evaluate(layer.graph, inputs, threads);
  for (Target target : test_targets()) {
    for (bool is_recent : {false, true}) {
      target.has_byte_dots = is_recent;
      target.has_spare_adders = is_recent && target.vector_registers >= 32;
      std::vector<Array> got =
          Executable(
              compile(layer.graph, {.target = target, .guess_finite = true}, threads).program)
              .run(inputs, threads);
      for (size_t i = 0; i < got.size(); ++i) {
        EXPECT_LE(distance(got[i], wanted[i]), wanted[i].dtype() == I32 ? 0 : 1e-5)
            << "output " << i << " with vectors of " << target.vector_bytes << ", " << is_recent;
      }
    }
  }
}

TEST(Narrow, ProductsTakeTheInstructionsOfTheirTarget) {
  ThreadPool threads(2);
  Layer layer;
  layer.graph.outputs = pick(layer.graph.outputs, {0, 5});
  auto assembly = [&](const char* family, const std::string& feature) {
    std::string text;
    CompileOptions options{.target = find_target(family)};
    options.target.features += feature;
    options.target.has_byte_dots = !feature.empty();
    options.print_after = "assembly";
    options.print = [&](std::string_view printed) { text = printed; };
    compile(layer.graph, options, threads);
    return text;
  };
  for (const char* family : {"avx2", "avx512"}) {
    std::string text = assembly(family, "");
    EXPECT_NE(text.find("vpmaddubsw"), std::string::npos) << family;
    EXPECT_NE(text.find("vpmaddwd"), std::string::npos) << family;
  }
  EXPECT_NE(assembly("avx2", ",+avxvnni,+avx").find("vpdpbusd"), std::string::npos);
  EXPECT_NE(assembly("avx512", ",+avx512vnni").find("vpdpbusd"), std::string::npos);
}

}  // namespace
}  // namespace braze::test
