// Functions of functions. Each traces its function once, and that may use any array in scope.
#pragma once

#include "braze/nd/array.h"

#pragma GCC visibility push(default)
namespace braze::nd {

/// Only the branch that the bool scalar `predicate` chooses runs.
NdArrays cond(const NdArray& predicate, const Function& if_true, const Function& if_false,
              const NdArrays& operands);

/// Applies `body` to `state`, whose dtypes and shapes it must keep, while `condition` gives true.
NdArrays while_loop(const Function& condition, const Function& body, const NdArrays& state);

/// The results of `f`, and the gradient of its first, a scalar, with respect to each argument.
std::pair<NdArrays, NdArrays> value_and_grad(const Function& f, const NdArrays& arguments);
NdArrays grad(const Function& f, const NdArrays& arguments);

/// `f` of each slice along the first axis of all the arguments, stacked along a new first axis.
NdArrays vmap(const Function& f, const NdArrays& arguments);

}  // namespace braze::nd
#pragma GCC visibility pop
