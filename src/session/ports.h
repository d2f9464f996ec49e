// What a model declares of its inputs and outputs, and the check of feeds against that.
#pragma once

#include <unordered_map>

#include "braze/session.h"
#include "onnx/model.h"

namespace braze {

class Ports {
 public:
  explicit Ports(const onnx::GraphDef& graph);
  Ports(const Ports&) = delete;
  Ports& operator=(const Ports&) = delete;

  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }

  /// Throws `Error` if there is no such input.
  int input_position(std::string_view name) const;
  std::optional<int> output_position(std::string_view name) const;

  /// One aligned value for each input, as `onnx::Feeds` asks. Throws `Error` for a feed that is
  /// unknown, missing, or not as declared.
  std::vector<Value> arrange(std::vector<Feed> feeds) const;

 private:
  std::vector<Port> inputs_, outputs_;
  std::unordered_map<std::string_view, int> input_positions_, output_positions_;
};

/// As in "float32[batch, 3, ?]".
std::string to_string(const Port& port);
std::string type_name(const Array& array);

}  // namespace braze
