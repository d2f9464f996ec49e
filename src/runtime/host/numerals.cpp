// Numbers as decimal text. Neither direction depends on the locale.
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/scalar.h"
#include "runtime/host/functions.h"

namespace braze::host {
namespace {

/// The shortest text that reads back as `number`.
std::string print(Scalar number) {
  double value = number.to_real();
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "INF" : "-INF";
  return to_string(number);
}

template <class T>
bool read_all(std::string_view text, T& value) {
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

Scalar parse(std::string_view text, DType dtype) {
  std::string_view digits = text.substr(std::min(text.find_first_not_of(" +"), text.size()));
  digits = digits.substr(0, digits.find_last_not_of(' ') + 1);
  if (int64_t whole = 0; is_integer(dtype) && read_all(digits, whole)) {
    return Scalar::integer(dtype, whole);
  }
  if (uint64_t whole = 0; is_integer(dtype) && read_all(digits, whole)) return {dtype, whole};
  if (float real = 0; dtype == DType::F32 && read_all(digits, real))
    return Scalar::real(dtype, real);
  double real = 0;
  require(read_all(digits, real), "cannot read \"{}\" as a number", text);
  return Scalar::real(dtype, real);
}

}  // namespace

Results print_numbers(Inputs inputs, ThreadPool&) {
  std::vector<std::string> texts(inputs[0].size());
  for (int64_t i = 0; i < std::ssize(texts); ++i) texts[i] = print(Scalar::at(inputs[0], i));
  return {Array::of_strings(std::move(texts), inputs[0].shape())};
}

Results parse_numbers(Inputs inputs, ThreadPool&) {
  Array result(inputs[1].dtype(), inputs[0].shape());
  for (int64_t i = 0; i < result.size(); ++i) {
    parse(inputs[0].string(i), result.dtype()).store(result, i);
  }
  return {result};
}

}  // namespace braze::host
