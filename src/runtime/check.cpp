#include "runtime/check.h"

#include <fmt/args.h>

#include "base/error.h"
#include "base/ranges.h"

namespace braze {
namespace {

std::string located(std::string_view where, const std::string& message) {
  return where.empty() ? message : fmt::format("{}: {}", where, message);
}

}  // namespace

std::string SizeCheck::explain(const std::vector<std::string>& texts) const {
  fmt::dynamic_format_arg_store<fmt::format_context> fields;
  for (const std::string& text : texts) fields.push_back(text);
  return fmt::vformat(message, fields);
}

void SizeCheck::enforce(std::span<const int64_t> symbols, std::string_view where) const {
  int64_t a = evaluate(left, symbols);
  int64_t b = evaluate(right, symbols);
  if (relation == Relation::Equal ? a == b : a <= b) return;
  auto number = [&](const sym::Expr& value) { return fmt::to_string(evaluate(value, symbols)); };
  std::string text = located(where, explain(map(values, number)));
  if (is_guess) throw WrongGuess(text);
  throw Error(text);
}

void fail_index(std::string_view where, int64_t index, int64_t extent) {
  throw Error(
      located(where, fmt::format("index {} is out of range [{}, {}]", index, -extent, extent - 1)));
}

}  // namespace braze
