#pragma once

#include <string>

#include "braze/error.h"
#include "sym/expr.h"

namespace braze {

/// A condition on sizes that could not be settled before the run.
struct SizeCheck {
  enum class Relation : uint8_t { Equal, LessEqual };

  sym::Expr left;
  Relation relation;
  sym::Expr right;
  std::string message;  ///< A {fmt} pattern, written by Braze, with a field for each of `values`.
  sym::Exprs values;
  bool is_guess = false;  ///< If so, a failure is no error: the model needs more general code.

  /// The message, with `texts` standing for the values.
  std::string explain(const std::vector<std::string>& texts) const;

  /// Throws `WrongGuess` or `Error` unless the condition holds. `where` starts the message.
  void enforce(std::span<const int64_t> symbols, std::string_view where) const;

  bool operator==(const SizeCheck&) const = default;
};

/// The inputs break an assumption that the program was compiled under.
struct WrongGuess : Error {
  using Error::Error;
};

/// An infinity or a NaN has reached a fast algorithm that would spread it.
struct NotFinite : std::exception {};

/// Reports an index that a gather or scatter cannot use on an axis of `extent`.
[[noreturn]] void fail_index(std::string_view where, int64_t index, int64_t extent);

}  // namespace braze
