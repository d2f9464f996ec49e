#include "base/ranges.h"
#include "onnx/import.h"
#include "ops/sequence.h"

namespace braze::onnx {
namespace {

constexpr int64_t kUnseen = -1;

/// Whether `array` is of `type`. A symbol takes the first size that it meets.
bool matches(const Array& array, const Type& type, std::vector<int64_t>& symbols) {
  return array.dtype() == type.dtype &&
         std::ranges::equal(array.shape(), type.shape, [&](int64_t actual, const Dim& size) {
           if (size.is_constant()) return actual == size.offset();
           int64_t& value = symbols[size.atom()->id];
           if (value == kUnseen) value = actual;
           return value == actual;
         });
}

bool same_elements(const Array& a, const Array& b) {
  if (a.dtype() != DType::String) return std::ranges::equal(a.bytes(), b.bytes());
  for (int64_t i = 0; i < a.size(); ++i) {
    if (a.string(i) != b.string(i)) return false;
  }
  return true;
}

}  // namespace

bool Interface::fits(Feeds feeds) const {
  std::vector<int64_t> symbols(symbol_count, kUnseen);
  auto is_of = [&](const Array& array, const Type& type) { return matches(array, type, symbols); };
  auto agrees = [&](const Value& feed, const Input& input) {
    return feed.form == input.form && std::ranges::equal(feed.parts, input.parts, is_of) &&
           (input.fixed_parts.empty() ||
            std::ranges::equal(feed.parts, input.fixed_parts, same_elements));
  };
  auto holds = [&](const auto& fixed) { return evaluate(fixed.first, symbols) == fixed.second; };
  return std::ranges::equal(feeds, inputs, agrees) && std::ranges::all_of(fixed_sizes, holds);
}

std::vector<Array> Interface::arguments(Feeds feeds) const {
  std::vector<Array> arrays;
  arrays.reserve(feeds.size());
  for (size_t i = 0; i < feeds.size(); ++i) {
    if (inputs[i].fixed_parts.empty()) arrays = join(std::move(arrays), feeds[i].parts);
  }
  return arrays;
}

std::vector<bool> Interface::arrays_for(const std::vector<int>& wanted) const {
  if (wanted.empty()) return {};
  std::vector<bool> is_needed = map(outputs, &Output::packed);
  for (int position : wanted) is_needed[position] = true;
  std::vector<bool> arrays;
  for (size_t i = 0; i < outputs.size(); ++i)
    arrays.insert(arrays.end(), outputs[i].parts, is_needed[i]);
  return contains(arrays, false) ? arrays : std::vector<bool>();
}

std::vector<Value> Interface::results(std::vector<Array> arrays) const {
  auto next = std::make_move_iterator(arrays.begin());
  return map(outputs, [&](const Output& output) {
    std::vector<Array> parts(next, next + output.parts);
    next += output.parts;
    return Value(output.form, output.packed ? ops::unpack(parts[0], parts[1]) : std::move(parts));
  });
}

}  // namespace braze::onnx
