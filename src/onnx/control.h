// Branches and loops over values of any form.
//
// Each becomes a primitive where its values keep their forms and ranks. Otherwise its conditions
// are settled at import, and it is inlined or unrolled. A region that cannot be built is an error
// only for a run that enters it.
#pragma once

#include "onnx/scope.h"

namespace braze::onnx {

/// Imports one side of a branch into `scope`, where `captured` has the captured values.
using Side = std::function<Traceds(Scope& scope, bool side, const Traceds& captured)>;

Traceds branch(const Scope& scope, Tensor condition, const Traceds& captured, const Side& side);

struct Trip {
  Tensor again;  ///< A bool scalar, or none for true.
  Traceds carried;
  Tensors collected;
};

struct Loop {
  Tensor limit;      ///< The most trips as an i64 scalar, or none.
  Tensor condition;  ///< Whether to start, or none for true.
  Traceds initial;
  Traceds captured;
  std::vector<Declaration> collected;  ///< Gives the types if no trip can be imported.

  /// Imports trip `number` into `scope`.
  std::function<Trip(Scope& scope, Tensor number, const Traceds& carried, const Traceds& captured)>
      body;
};

/// The last carried values, then each collected one stacked along a new first axis.
Traceds repeat(const Scope& scope, const Loop& loop);

}  // namespace braze::onnx
