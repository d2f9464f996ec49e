#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace braze {

/// A mistake in a model, an input or an option. The message names the cause.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A bug in Braze.
struct InternalError : std::logic_error {
  using std::logic_error::logic_error;
};

}  // namespace braze
#pragma GCC visibility pop
