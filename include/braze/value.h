#pragma once

#include <utility>
#include <vector>

#include "braze/array.h"

namespace braze {

/// How a model's input or output is made of tensors.
enum class Form : uint8_t {
  None,      ///< No parts: an empty optional, or an input that is not fed.
  Tensor,    ///< One part.
  Sequence,  ///< One part for each element.
  Map,       ///< The keys [n] and the values [n].
  Maps,      ///< A sequence of maps over the same keys: the keys [n] and the values [maps, n].
};

/// An input or an output of a model. An optional that holds a value is that value.
struct Value {
  Value() = default;
  Value(Array tensor)  // NOLINT(google-explicit-constructor)
      : form(Form::Tensor), parts{std::move(tensor)} {}
  Value(Form form, std::vector<Array> parts) : form(form), parts(std::move(parts)) {}

  Form form = Form::None;
  std::vector<Array> parts;
};

}  // namespace braze
