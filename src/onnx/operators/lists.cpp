#include "onnx/operators/lists.h"

#include "onnx/scope.h"

namespace braze::onnx {

std::optional<Array> optional_list(const Node& n, Spellings names) {
  for (const Attribute& attribute : n.definition().attributes) {
    if (!contains(names, attribute.name) || !n.has(attribute.name)) continue;
    return std::visit(Cases{[](const Array& tensor) { return tensor.reshaped({tensor.size()}); },
                            [](const std::vector<std::string>& texts) {
                              return Array::of_strings(texts, {std::ssize(texts)});
                            },
                            [](const std::string& text) { return Array::of_strings({text}, {1}); },
                            []<class T>(const std::vector<T>& numbers) {
                              return Array::of(numbers, {std::ssize(numbers)});
                            },
                            [](const int64_t& number) { return Array::of<int64_t>({number}, {1}); },
                            [](const float& number) { return Array::of<float>({number}, {1}); },
                            [&](const auto&) -> Array {
                              fail("the attribute {} must be a list", attribute.name);
                            }},
                      n.scope().resolve(attribute)->value);
  }
  return {};
}

Array list(const Node& n, Spellings names) {
  std::optional<Array> found = optional_list(n, names);
  require(found.has_value(), "one of the attributes {} must be given", names);
  return *found;
}

Tensor list_tensor(const Node& n, Spellings names) {
  return prim::constant(n.graph(), list(n, names));
}

std::vector<double> list_reals(const Node& n, Spellings names) {
  Array numbers = optional_list(n, names).value_or(Array());
  require(numbers.dtype() != DType::String, "the attribute {} must hold numbers", names);
  std::vector<double> result(numbers.size());
  for (int64_t i = 0; i < numbers.size(); ++i) result[i] = Scalar::at(numbers, i).to_real();
  return result;
}

}  // namespace braze::onnx
