#include "session/ports.h"

#include "base/error.h"
#include "base/ranges.h"

namespace braze {
namespace {

using Kind = onnx::DeclaredType::Kind;

Port::Size to_size(const onnx::Size& size) {
  if (size.number) return *size.number;
  return size.name.empty() ? Port::Size() : size.name;
}

Port to_port(const onnx::Declaration& declaration) {
  Port port{.name = declaration.name, .type = to_string(declaration.type)};
  for (const auto* type = &declaration.type; type != nullptr;
       type = type->element.empty() ? nullptr : type->element.data()) {
    switch (type->kind) {
      case Kind::Unknown: break;
      case Kind::Optional: port.is_optional = true; break;
      case Kind::Sequence: port.form = Form::Sequence; break;
      case Kind::Map:
        port.form = port.form ? Form::Maps : Form::Map;
        port.key_dtype = type->dtype;
        break;
      case Kind::Tensor:
        port.form = port.form.value_or(Form::Tensor);
        port.dtype = type->dtype;
        if (type->shape && !port.key_dtype) port.shape = map(*type->shape, to_size);
        break;
    }
  }
  return port;
}

std::string_view spelling(DType dtype) {
  return dtype == DType::String ? info(dtype).name : info(dtype).numpy;
}

std::string_view form_name(Form form) {
  switch (form) {
    case Form::None: return "nothing";
    case Form::Tensor: return "a tensor";
    case Form::Sequence: return "a sequence";
    case Form::Map: return "a map";
    case Form::Maps: return "a sequence of maps";
  }
  return {};
}

/// How `array` differs from the tensors that `port` takes, if it does.
std::optional<std::string> difference(const Port& port, const Array& array) {
  if (port.dtype && *port.dtype != array.dtype()) return "the dtype differs";
  if (!port.shape) return {};
  if (std::ssize(*port.shape) != array.rank()) return "the rank differs";
  for (int axis = 0; axis < array.rank(); ++axis) {
    const auto* size = std::get_if<int64_t>(&(*port.shape)[axis]);
    if (size && *size != array.shape()[axis]) return fmt::format("axis {} differs", axis);
  }
  return {};
}

bool is_well_formed(const Value& value) {
  const std::vector<Array>& parts = value.parts;
  switch (value.form) {
    case Form::None: return parts.empty();
    case Form::Tensor: return parts.size() == 1;
    case Form::Sequence:
      return std::ranges::all_of(parts, [&](auto& x) { return x.dtype() == parts[0].dtype(); });
    case Form::Map:
    case Form::Maps:
      return parts.size() == 2 && parts[0].rank() == 1 &&
             parts[1].rank() == (value.form == Form::Map ? 1 : 2) &&
             parts[0].size() == parts[1].shape().back();
  }
  return false;
}

void check(const Port& port, const Value& value) {
  if (value.form == Form::None) {
    if (port.is_optional || port.has_default) return;
    fail("input \"{}\" is missing: expected {}", port.name, to_string(port));
  }
  if (port.form.value_or(value.form) != value.form) {
    fail("input \"{}\": expected {}, got {}", port.name, port.type, form_name(value.form));
  }
  for (const Array& part : value.parts) {
    if (port.key_dtype && &part == value.parts.data()) {
      require(part.dtype() == port.key_dtype, "input \"{}\": expected {} keys, got {}", port.name,
              spelling(*port.key_dtype), spelling(part.dtype()));
    } else if (auto how = difference(port, part)) {
      fail("input \"{}\": expected {}, got {}: {}", port.name, to_string(port), type_name(part),
           *how);
    }
  }
  if (!is_well_formed(value)) {
    fail("input \"{}\": the parts {} do not make {}", port.name, map(value.parts, type_name),
         form_name(value.form));
  }
}

}  // namespace

Ports::Ports(const onnx::GraphDef& graph)
    : inputs_(map(graph.inputs, to_port)), outputs_(map(graph.outputs, to_port)) {
  for (int i = 0; i < std::ssize(inputs_); ++i) {
    inputs_[i].has_default = graph.initializers.contains(inputs_[i].name);
    input_positions_.emplace(inputs_[i].name, i);
  }
  for (int i = 0; i < std::ssize(outputs_); ++i) output_positions_.emplace(outputs_[i].name, i);
}

int Ports::input_position(std::string_view name) const {
  auto found = input_positions_.find(name);
  if (found != input_positions_.end()) return found->second;
  auto needed = filter(inputs_, [](const Port& port) { return !port.has_default; });
  fail("the model has no input \"{}\": it takes {}", name, map(needed, &Port::name));
}

std::optional<int> Ports::output_position(std::string_view name) const {
  auto found = output_positions_.find(name);
  return found == output_positions_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Value> Ports::arrange(std::vector<Feed> feeds) const {
  std::vector<Value> values(inputs_.size());
  for (Feed& feed : feeds) {
    Value& value = values[input_position(feed.name)];
    require(value.form == Form::None, "input \"{}\" is fed twice", feed.name);
    value = std::move(feed.value);
    for (Array& part : value.parts) {
      if (reinterpret_cast<uintptr_t>(part.data()) % size_of(part.dtype()) != 0)
        part = part.clone();
    }
  }
  for (size_t i = 0; i < values.size(); ++i) check(inputs_[i], values[i]);
  return values;
}

std::string to_string(const Port& port) {
  if (!port.dtype) return port.type;
  if (!port.shape) return std::string(spelling(*port.dtype));
  auto text = [](const Port::Size& size) {
    return std::visit(Cases{[](std::monostate) { return std::string("?"); },
                            [](const auto& known) { return fmt::to_string(known); }},
                      size);
  };
  return fmt::format("{}[{}]", spelling(*port.dtype), fmt::join(map(*port.shape, text), ", "));
}

std::string type_name(const Array& array) {
  return fmt::format("{}{}", spelling(array.dtype()), array.shape());
}

}  // namespace braze
