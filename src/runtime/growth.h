// Arrays that grow along one axis from run to run, as a decoder's keys and values do.
//
// Each lies in the corner of a larger block, which it shares with the shorter ones that it came
// from. Only the longest one alive can grow in place, so none ever changes under its holder.
#pragma once

#include "braze/array.h"

namespace braze {

/// The owner of an array of `shape` in a block of the shape `room`. It starts with `past`, and the
/// rest is the caller's to write.
std::shared_ptr<const void> make_room(const Array& past, const Extents& shape, const Extents& room);

}  // namespace braze
