// Made-up inputs, for timing a model and looking into it.
#include <random>

#include "base/error.h"
#include "base/ranges.h"
#include "base/scalar.h"
#include "braze/inspect.h"

namespace braze {
namespace {

using NamedSizes = std::map<std::string, int64_t>;

void learn_sizes(const Port& port, const Extents& shape, NamedSizes& sizes) {
  if (!port.shape || port.shape->size() != shape.size()) return;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (const auto* name = std::get_if<std::string>(&(*port.shape)[axis])) {
      sizes.emplace(*name, shape[axis]);
    }
  }
}

Extents sample_shape(const Port& port, const InputHints& hints, const NamedSizes& sizes) {
  if (hints.shapes.contains(port.name)) return hints.shapes.at(port.name);
  if (!port.shape) fail("input \"{}\" declares no shape: give one", port.name);
  return map(*port.shape, [&](const Port::Size& size) -> int64_t {
    if (const auto* number = std::get_if<int64_t>(&size)) return *number;
    const auto* name = std::get_if<std::string>(&size);
    return name && sizes.contains(*name) ? sizes.at(*name) : 1;
  });
}

Array sample(const Port& port, const Extents& shape, const InputHints& hints,
             std::minstd_rand& random) {
  if (port.form != Form::Tensor || !port.dtype) {
    fail("cannot make up input \"{}\", which is a {}", port.name, port.type);
  }
  DType dtype = *port.dtype;
  Array array(dtype, shape);
  if (dtype == DType::String) return Array::of_strings({size_t(array.size()), "text"}, shape);

  // Some encoders have a single token type.
  bool is_token_type = port.name.find("type") != std::string::npos;
  auto given = hints.elements.find(port.name);
  std::uniform_real_distribution<float> uniform;
  auto element = [&](int64_t i) -> double {
    if (given != hints.elements.end()) return given->second[i % given->second.size()];
    return is_float(dtype) ? uniform(random) : is_token_type ? 0 : 1;
  };
  for (int64_t i = 0; i < array.size(); ++i) Scalar::real(dtype, element(i)).store(array, i);
  return array;
}

}  // namespace

std::vector<Feed> complete_feeds(const Session& session, std::vector<Feed> feeds,
                                 const InputHints& hints) {
  NamedSizes sizes;
  for (const auto& [name, value] : feeds) {
    if (value.form == Form::Tensor) learn_sizes(session.input(name), value.parts[0].shape(), sizes);
  }
  for (const auto& [name, shape] : hints.shapes) learn_sizes(session.input(name), shape, sizes);
  for (const auto& [name, elements] : hints.elements) {
    require(!elements.empty(), "no elements are given for input \"{}\"", session.input(name).name);
  }

  std::vector<std::string_view> fed = map(feeds, &Feed::name);
  std::minstd_rand random;
  for (const Port& port : session.inputs()) {
    bool is_wanted = hints.shapes.contains(port.name) || hints.elements.contains(port.name) ||
                     !(port.is_optional || port.has_default);
    if (!is_wanted || contains(fed, port.name)) continue;
    feeds.push_back({port.name, sample(port, sample_shape(port, hints, sizes), hints, random)});
  }
  return feeds;
}

}  // namespace braze
