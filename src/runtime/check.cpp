#include "runtime/check.h"

#include <fmt/args.h>

#include "base/error.h"

namespace braze {
namespace {

std::string located(std::string_view where, const std::string& message) {
  return where.empty() ? message : fmt::format("{}: {}", where, message);
}

}  // namespace

void SizeCheck::enforce(std::span<const int64_t> symbols, std::string_view where) const {
  int64_t a = evaluate(left, symbols);
  int64_t b = evaluate(right, symbols);
  if (relation == Relation::Equal ? a == b : a <= b) return;
  fmt::dynamic_format_arg_store<fmt::format_context> numbers;
  for (const sym::Expr& value : values) numbers.push_back(evaluate(value, symbols));
  std::string text = located(where, fmt::vformat(message, numbers));
  if (is_guess) throw WrongGuess(text);
  throw Error(text);
}

void fail_index(std::string_view where, int64_t index, int64_t extent) {
  throw Error(
      located(where, fmt::format("index {} is out of range [{}, {}]", index, -extent, extent - 1)));
}

}  // namespace braze
