#include "runtime/host_call.h"

#include "base/error.h"
#include "runtime/host/functions.h"

namespace braze {
namespace {

struct Entry {
  std::string_view name;
  HostFunction function;
  bool is_pure = true;
};

constexpr Entry kHostFunctions[] = {
    {"non_zero", host::non_zero},
    {"smallest", host::smallest},
    {"unique_rows", host::unique_rows},
    {"find_rows", host::find_rows},
    {"suppress_overlaps", host::suppress_overlaps},
    {"fourier", host::fourier},
    {"determinant", host::determinant},
    {"entropy", host::entropy, false},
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

const Entry& entry(std::string_view name) {
  for (const Entry& row : kHostFunctions) {
    if (row.name == name) return row;
  }
  bug("no host function is named {}", name);
}

}  // namespace

HostFunction find_host_function(std::string_view name) { return entry(name).function; }

bool is_pure_host_function(std::string_view name) { return entry(name).is_pure; }

}  // namespace braze
