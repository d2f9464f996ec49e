#include "profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace braze::cli {
namespace {

constexpr double kGiga = 1e9;

/// Some kernels, summed.
struct Row {
  std::string name;
  int count = 0;
  double seconds = 0, flops = 0, bytes = 0;
  double least_seconds = 0;  ///< At the machine's limit of arithmetic or of memory.

  void add(const KernelTime& kernel, const Profile& machine) {
    auto more_flops = static_cast<double>(kernel.flops);
    auto more_bytes = static_cast<double>(kernel.bytes);
    ++count;
    seconds += kernel.seconds;
    flops += more_flops;
    bytes += more_bytes;
    least_seconds += std::max(more_flops / machine.peak_flops, more_bytes / machine.peak_bytes);
  }
};

/// A source is written `Op "name"`. Exporters put the operator in the name, where once is enough.
std::string shorten(const std::string& source) {
  size_t quote = source.find(" \"");
  if (quote == std::string::npos || !source.ends_with('"')) return source;
  std::string name = source.substr(quote + 2, source.size() - quote - 3);
  bool names_operator =
      name.starts_with("node_") || name.find(source.substr(0, quote)) != std::string::npos;
  return names_operator ? name : source;
}

/// Writes the folder that the names share only once: "/layer/{MatMul, Add}".
std::string abbreviate(std::vector<std::string> names) {
  std::ranges::transform(names, names.begin(), shorten);
  if (names.size() < 2) return names.empty() ? "" : names[0];
  auto [first, last] = std::ranges::minmax(names);
  std::string shared(first.begin(), std::ranges::mismatch(first, last).in1);
  shared.erase(shared.rfind('/') + 1);
  if (shared.size() < 2) return fmt::format("{}", fmt::join(names, ", "));
  for (std::string& name : names) name.erase(0, shared.size());
  return fmt::format("{}{{{}}}", shared, fmt::join(names, ", "));
}

void print_heading(std::string_view first, std::string_view last) {
  fmt::print("\n{:>5} {:>9} {:>6} {:>8} {:>7} {:>6}  {}\n", first, "ms", "time", "GFLOP/s", "GB/s",
             "limit", last);
}

void print_row(size_t number, const Row& row, const Row& all) {
  auto ratio = [](double amount, double seconds) { return seconds > 0 ? amount / seconds : 0; };
  fmt::print("{:5} {:9.4f} {:5.1f}% {:8.1f} {:7.1f} {:5.0f}%  {}\n", number, row.seconds * 1e3,
             100 * ratio(row.seconds, all.seconds), ratio(row.flops, row.seconds) / kGiga,
             ratio(row.bytes, row.seconds) / kGiga, 100 * ratio(row.least_seconds, row.seconds),
             row.name);
}

}  // namespace

void print_profile(const Profile& profile, size_t top) {
  const std::vector<KernelTime>& kernels = profile.kernels;
  Row all{.name = "all"};
  std::vector<Row> kinds;
  size_t width = 0;
  for (const KernelTime& kernel : kernels) {
    auto kind = std::ranges::find(kinds, kernel.name, &Row::name);
    if (kind == kinds.end()) kind = kinds.insert(kind, {.name = kernel.name});
    kind->add(kernel, profile);
    all.add(kernel, profile);
    width = std::max(width, kernel.name.size());
  }
  std::vector<size_t> listed(kernels.size());
  std::iota(listed.begin(), listed.end(), 0);
  if (top > 0) {
    std::ranges::sort(listed, std::greater(), [&](size_t i) { return kernels[i].seconds; });
    listed.resize(std::min(top, listed.size()));
  }

  fmt::print("limit   {:.0f} GFLOP/s and {:.1f} GB/s from memory ({}, threads: {})\n",
             profile.peak_flops / kGiga, profile.peak_bytes / kGiga, profile.cpu, profile.threads);
  print_heading("#", fmt::format("{:{}}  source nodes", "kernel", width));
  for (size_t i : listed) {
    const KernelTime& kernel = kernels[i];
    Row row{.name = fmt::format("{:{}}  {}", kernel.name, width, abbreviate(kernel.sources))};
    row.add(kernel, profile);
    print_row(i, row, all);
  }
  print_heading("count", "kernel");
  std::ranges::sort(kinds, std::greater(), &Row::seconds);
  kinds.push_back(all);
  for (const Row& kind : kinds) print_row(kind.count, kind, all);
}

}  // namespace braze::cli
