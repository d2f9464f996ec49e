#include "runtime/host_call.h"

#include <map>
#include <mutex>

#include "base/error.h"
#include "base/ranges.h"
#include "runtime/host/functions.h"

namespace braze {
namespace {

struct Entry {
  std::string_view name;
  HostSignature* function;
};

constexpr Entry kHostFunctions[] = {
    {"non_zero", host::non_zero},
    {"smallest", host::smallest},
    {"unique_rows", host::unique_rows},
    {"find_rows", host::find_rows},
    {"suppress_overlaps", host::suppress_overlaps},
    {"fourier", host::fourier},
    {"determinant", host::determinant},
    {"entropy", host::entropy},
    {"walk_trees", host::walk_trees},
    {"rank_strings", host::rank_strings},
    {"find_strings", host::find_strings},
    {"equal_strings", host::equal_strings},
    {"join_strings", host::join_strings},
    {"split_strings", host::split_strings},
    {"change_case", host::change_case},
    {"match_pattern", host::match_pattern},
    {"print_numbers", host::print_numbers},
    {"parse_numbers", host::parse_numbers},
};

const Entry* find_entry(std::string_view name) {
  const Entry* found = std::ranges::find(kHostFunctions, name, &Entry::name);
  return found == std::end(kHostFunctions) ? nullptr : found;
}

struct Registry {
  std::mutex mutex;
  std::map<std::string, CustomOp, std::less<>> ops;
};

Registry& registry() {
  static auto* all = new Registry;  // An operator's library may be unloaded before this one.
  return *all;
}

std::vector<Array> run_custom(const CustomOp& op, std::span<const Array> inputs) {
  auto types =
      op.infer(map(inputs, [](const Array& x) { return ArrayType{x.dtype(), x.shape()}; }));
  std::vector<Array> outputs =
      map(types, [](const ArrayType& it) { return Array(it.dtype, it.shape); });
  op.run(inputs, outputs);
  return outputs;
}

}  // namespace

HostFunction find_host_function(std::string_view name) {
  if (const Entry* entry = find_entry(name)) return entry->function;
  const CustomOp* op = find_custom_op(name);
  invariant(op != nullptr, "no host function is named {}", name);
  return [op](std::span<const Array> inputs, ThreadPool&) {
    return run_custom(*op, inputs.first(inputs.size() - 1));
  };
}

const CustomOp* find_custom_op(std::string_view name) {
  std::scoped_lock lock(registry().mutex);
  auto found = registry().ops.find(name);
  return found == registry().ops.end() ? nullptr : &found->second;
}

bool has_custom_ops() {
  std::scoped_lock lock(registry().mutex);
  return !registry().ops.empty();
}

void register_op(const std::string& name, CustomOp op) {
  require(op.infer && op.run, "the operator \"{}\" needs both of its functions", name);
  std::scoped_lock lock(registry().mutex);
  require(!find_entry(name) && registry().ops.emplace(name, std::move(op)).second,
          "the name \"{}\" is taken", name);
}

}  // namespace braze
