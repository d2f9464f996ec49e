// Compiled code against the reference evaluator.
#include <sys/mman.h>

#include "arrays.h"
#include "base/memory.h"
#include "base/ranges.h"
#include "compiled.h"
#include "graph/evaluate.h"
#include "graph/primitives.h"
#include "random_graph.h"

namespace braze::test {
namespace {

using enum DType;

std::string describe(const std::vector<Array>& inputs) {
  return fmt::format("{}", map(inputs, &Array::shape));
}

/// A read-only copy of `x` between pages that cannot be read, touching one of them.
Array fenced(const Array& x, bool at_end) {
  constexpr int64_t kPage = 1 << 16;
  int64_t inside = round_up(x.byte_size(), kPage);
  int64_t total = inside + 2 * kPage;
  void* pages = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::byte* first = static_cast<std::byte*>(pages) + kPage;
  std::byte* data = at_end ? first + inside - x.byte_size() : first;
  mprotect(first, inside, PROT_WRITE);
  std::ranges::copy(x.bytes(), data);
  mprotect(first, inside, PROT_READ);
  return {x.dtype(), x.shape(), data,
          std::shared_ptr<void>(pages, [=](void* p) { munmap(p, total); })};
}

bool have_same_bits(const Array& a, const Array& b) {
  return a.dtype() == String ? static_cast<bool>(is_close(a, b))
                             : std::ranges::equal(a.bytes(), b.bytes());
}

/// Runs a graph as a session does: without the guess of finite numbers, where that fails.
class Runner {
 public:
  Runner(const Graph& graph, CompileOptions options, ThreadPool& threads)
      : graph_(graph),
        options_(std::move(options)),
        threads_(threads),
        program_(compile(graph, options_, threads).program) {}

  std::vector<Array> run(const std::vector<Array>& inputs) const {
    try {
      return program_.run(inputs, threads_);
    } catch (const NotFinite&) {
      return Executable(compile(graph_, {options_.target}, threads_).program).run(inputs, threads_);
    }
  }

 private:
  const Graph& graph_;
  CompileOptions options_;
  ThreadPool& threads_;
  Executable program_;
};

testing::AssertionResult runs_right(uint64_t seed, bool plain) {
  static ThreadPool one(1);
  static ThreadPool three(3);
  RandomGraph sample(seed);
  std::unique_ptr<Graph> graph = sample.folded();
  CompileOptions options{.target = test_targets()[seed % test_targets().size()],
                         .plain = plain,
                         .guess_finite = !plain};
  Runner alone(*graph, options, one);
  std::optional<Runner> shared;
  if (seed % 3 == 0) shared.emplace(*graph, options, three);
  for (int run = 0; run < 3; ++run) {
    std::vector<Array> inputs = sample.draw_inputs();
    std::vector<Array> feeds = map(inputs, [&](const Array& x) { return fenced(x, run != 1); });
    std::vector<Array> outputs = alone.run(feeds);
    auto result = sample.agree(outputs, evaluate(sample.graph(), inputs, one));
    if (!result) return result << " with the inputs " << describe(inputs);
    if (shared && !std::ranges::equal(shared->run(feeds), outputs, have_same_bits)) {
      return testing::AssertionFailure()
             << "three threads give other bits with " << describe(inputs);
    }
  }
  return testing::AssertionSuccess();
}

void check_random_graphs(int count, bool plain) {
  for (uint64_t seed : seeds(count)) {
    testing::AssertionResult result = testing::AssertionFailure();
    try {
      result = runs_right(seed, plain);
    } catch (const std::exception& error) {
      result << error.what();
    }
    EXPECT_TRUE(result) << fmt::format("\nseed {}:\n{}", seed,
                                       to_string(*RandomGraph(seed).folded()));
  }
}

TEST(Compile, RandomGraphsWithAllSchedules) { check_random_graphs(200, false); }
TEST(Compile, RandomGraphsWithThePlainSchedule) { check_random_graphs(50, true); }

TEST(Compile, ReportsEachKindOfBadPosition) {
  ThreadPool threads(1);
  for (bool scatters : {false, true}) {
    for (bool is_iota : {false, true}) {
      Graph graph;
      Dim n = graph.new_symbol();
      Tensor table = graph.add_input({F32, {20}});
      Tensor fed = graph.add_input({I64, {n}}, {n});
      Tensor at = is_iota ? prim::iota(graph, {n}, sym::index(0, n) - 2) : fed;
      graph.outputs = {(scatters ? prim::scatter(table, prim::cast(fed, F32), {at}, {})
                                 : prim::gather(table, {at}))
                           .id()};
      Executable program(compile(graph, {test_targets()[0]}, threads).program);
      auto inputs = [](int64_t last, int count) {
        std::vector<int64_t> positions(count, -20);
        positions.back() = last;
        Random random(0);
        return std::vector{random_array(random, F32, {20}, Content::Real),
                           Array::of(positions, {count})};
      };
      for (int64_t bad : {int64_t{20}, int64_t{-21}, int64_t{1} << 32, INT64_MIN}) {
        EXPECT_THROW(program.run(inputs(bad, 23), threads), Error) << bad;
      }
      EXPECT_TRUE(is_close(program.run(inputs(19, 22), threads)[0],
                           evaluate(graph, inputs(19, 22), threads)[0]));
    }
  }
}

}  // namespace
}  // namespace braze::test
