#include "braze/inspect.h"

#include "base/error.h"
#include "base/ranges.h"
#include "base/scalar.h"
#include "session/state.h"

namespace braze {
namespace {

constexpr int kMostShown = 6;

/// The first few of `count` items.
std::string first_few(int64_t count, const std::function<std::string(int)>& item) {
  auto items = map(interval(0, static_cast<int>(std::min<int64_t>(count, kMostShown))), item);
  if (count > kMostShown) items.emplace_back("...");
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string element(const Array& array, int64_t i) {
  if (array.dtype() == DType::String) return fmt::format("{:?}", array.string(i));
  Scalar value = Scalar::at(array, i);
  if (info(array.dtype()).kind == DKind::Coded) return fmt::format("{:#x}", value.bits);
  return is_float(array.dtype()) ? fmt::format("{:.6g}", value.to_real()) : to_string(value);
}

std::string tensor_summary(const Array& array) {
  return type_name(array) + " " + first_few(array.size(), [&](int i) { return element(array, i); });
}

}  // namespace

std::string summary(const Value& value) {
  const std::vector<Array>& parts = value.parts;
  switch (value.form) {
    case Form::None: return "nothing";
    case Form::Tensor: return tensor_summary(parts[0]);
    case Form::Sequence:
      return fmt::format("a sequence of {}: {}", parts.size(),
                         first_few(std::ssize(parts), [&](int i) { return type_name(parts[i]); }));
    case Form::Map:
    case Form::Maps:
      return fmt::format("keys {}, values {}", tensor_summary(parts[0]), tensor_summary(parts[1]));
  }
  return {};
}

std::vector<std::string> compiler_passes() { return {pass_names().begin(), pass_names().end()}; }

std::string ir_after(const Session& session, std::vector<Feed> feeds, std::string_view pass) {
  require(contains(pass_names(), pass), "there is no pass \"{}\": the passes are {}", pass,
          pass_names());
  Session::State& state = session.state();
  std::vector<Value> example = state.ports.arrange(std::move(feeds));
  std::string text;
  compile(*state.variants.import(example, {}).graph,
          {.target = state.variants.target(),
           .guess_finite = true,
           .print = [&](std::string_view ir) { text += ir; },
           .print_after = std::string(pass)},
          state.threads);
  return text;
}

std::vector<std::string> missing_operators(const std::filesystem::path& model) {
  return onnx::unsupported_operators(Source(model).outline());
}

std::map<std::string, int> operators() { return onnx::supported_operators(); }

}  // namespace braze
