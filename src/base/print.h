#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "braze/dtype.h"

/// Lets {fmt} print a type through its `to_string`, and without quotes in a list.
#define BRAZE_PRINTABLE(Type)                                           \
  template <>                                                           \
  struct fmt::formatter<Type> : private formatter<string_view> {        \
    using formatter<string_view>::parse;                                \
    auto format(const Type& value, format_context& context) const {     \
      return formatter<string_view>::format(to_string(value), context); \
    }                                                                   \
  }

namespace braze {
inline std::string_view to_string(DType dtype) { return info(dtype).name; }
}  // namespace braze
BRAZE_PRINTABLE(braze::DType);
