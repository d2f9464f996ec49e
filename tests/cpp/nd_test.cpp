// Array programs through the C++ interface. Their values are tested from Python.
#include "braze/nd.h"

#include <gmock/gmock.h>

#include <bit>

#include "braze/session.h"

namespace braze::nd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

NdArray floats(const std::vector<float>& values) { return Array::of(values, {std::ssize(values)}); }

std::vector<float> elements(const NdArray& x) {
  std::span values = x.data().values<const float>();
  return {values.begin(), values.end()};
}

TEST(Arrays, CompileTracesOnceForAllSizes) {
  int traces = 0;
  Function f = compile([&](const NdArrays& in) -> NdArrays {
    ++traces;
    NdArray x = in[0];
    return {index(x - mean(x), {Slice{.stop = x.dim(0) / 2}}) * 2};
  });
  EXPECT_THAT(elements(f({floats({1, 3})})[0]), ElementsAre(-2));
  EXPECT_THAT(elements(f({floats({1, 2, 3, 4, 5})})[0]), ElementsAre(-4, -2));
  EXPECT_EQ(traces, 1);
}

TEST(Arrays, TransformsCompose) {
  Function cube = [](const NdArrays& in) { return NdArrays{pow(in[0], 3)}; };
  Function slope = [&](const NdArrays& in) { return grad(cube, in); };
  EXPECT_THAT(elements(vmap(slope, {floats({1, 2})})[0]), ElementsAre(3, 12));
}

TEST(Arrays, ScalarsMergeByDtypeAndBits) {
  auto constants = [](const Array& a, const Array& b) {
    Function f = [&](const NdArrays& in) {
      return NdArrays{where(in[0], a, b), where(in[0], b, a)};
    };
    return explain(f, {zeros({3}, DType::Bool)}, "simplify").find("select") == std::string::npos
               ? 1
               : 2;
  };
  auto from_bits = [](uint32_t bits) { return Array::of<float>({std::bit_cast<float>(bits)}, {}); };
  EXPECT_EQ(constants(from_bits(0x7fc00001), from_bits(0x7fc00001)), 1);
  EXPECT_EQ(constants(from_bits(0x7fc00001), from_bits(0x7fc00002)), 2);
  EXPECT_EQ(constants(from_bits(0), from_bits(0x80000000)), 2);
}

/// Each element twice, times the other input. It counts its runs.
int& register_stutter() {
  static int runs = 0;
  static const bool kIsRegistered =
      (register_op("acme.Stutter",
                   {.infer =
                        [](const std::vector<ArrayType>& in) {
                          return std::vector{ArrayType{DType::F32, {2 * in[0].shape[0]}}};
                        },
                    .run =
                        [](std::span<const Array> in, std::span<const Array> out) {
                          ++runs;
                          for (int64_t i = 0; i < out[0].size(); ++i)
                            out[0].values<float>()[i] =
                                in[0].values<float>()[i / 2] * in[1].values<float>()[0];
                        }}),
       true);
  EXPECT_TRUE(kIsRegistered);
  return runs = 0;
}

TEST(CustomOps, RunInTracedCodeAndNeverMerge) {
  int& runs = register_stutter();
  Function f = compile([](const NdArrays& in) {
    auto stutter = [&] { return custom("acme.Stutter", {in[0] + 1, 10.0})[0]; };
    return NdArrays{stutter() + stutter()};
  });
  EXPECT_THAT(elements(f({floats({0})})[0]), ElementsAre(20, 20));
  EXPECT_THAT(elements(f({floats({0, 1})})[0]), ElementsAre(20, 20, 40, 40));
  EXPECT_EQ(runs, 4);
  EXPECT_THAT([] { custom("acme.Other", {}); },
              ThrowsMessage<Error>(HasSubstr("no operator is registered")));
}

/// A length-delimited field of a protocol buffer.
std::string field(int number, const std::string& body) {
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(body.size())} + body;
}

TEST(CustomOps, RunInAModelWithTheirAttributes) {
  using namespace std::string_literals;
  register_stutter();
  std::string gain_is_two = field(1, "gain") + "\x15\0\0\0\x40\xa0\x01\x01"s;
  std::string node = field(1, "x") + field(2, "y") + field(4, "Stutter") + field(5, gain_is_two) +
                     field(7, "acme");
  std::string float_vector = field(2, field(1, "\x08\x01" + field(2, field(1, field(2, "n")))));
  std::string graph =
      field(1, node) + field(11, field(1, "x") + float_vector) + field(12, field(1, "y"));
  std::string model = "\x08\x0a" + field(7, graph) + field(8, field(1, "acme") + "\x10\x01");
  Session session(std::as_bytes(std::span(model)), nullptr);
  std::vector<Value> outputs = session.run({{"x", Array::of<float>({1, 3}, {2})}});
  EXPECT_THAT(elements(outputs[0].parts[0]), ElementsAre(2, 2, 6, 6));
}

}  // namespace
}  // namespace braze::nd
