#pragma once

#include "base/print.h"
#include "braze/error.h"

namespace braze {

/// Reports a user's mistake.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<const Args&...> message, const Args&... args) {
  throw Error(fmt::vformat(message, fmt::make_format_args(args...)));
}

/// Reports a user's mistake unless `condition` holds.
template <class... Args>
void require(bool condition, fmt::format_string<const Args&...> message, const Args&... args) {
  if (!condition) [[unlikely]] {
    throw Error(fmt::vformat(message, fmt::make_format_args(args...)));
  }
}

/// Reports a bug of ours.
template <class... Args>
[[noreturn]] void bug(fmt::format_string<const Args&...> message, const Args&... args) {
  throw InternalError("bug in Braze: " + fmt::vformat(message, fmt::make_format_args(args...)));
}

/// Reports a bug of ours unless `condition` holds.
template <class... Args>
void invariant(bool condition, fmt::format_string<const Args&...> message, const Args&... args) {
  if (!condition) [[unlikely]] {
    bug<Args...>(message, args...);
  }
}

}  // namespace braze
