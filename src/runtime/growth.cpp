#include "runtime/growth.h"

#include <atomic>

namespace braze {
namespace {

/// The deleter of such an owner, by which one is told from any other.
struct Claim {
  std::shared_ptr<const void> base;  ///< The owner of the array that it extends, or of the block.
  Extents shape;                     ///< Of the array that it was made for.
  bool is_extended = false;

  void operator()(const void* /*block*/) {
    if (auto* older = std::get_deleter<Claim>(base)) std::atomic_ref(older->is_extended) = false;
    base.reset();
  }
};

}  // namespace

std::shared_ptr<const void> make_room(const Array& past, const Extents& shape,
                                      const Extents& room) {
  auto* claim = std::get_deleter<Claim>(past.owner());
  if (claim && past.shape() == claim->shape && past.room() == room && shape != past.shape() &&
      past.data() == past.owner().get() && !std::atomic_ref(claim->is_extended).exchange(true)) {
    return {past.data(), Claim{past.owner(), shape}};
  }
  Array block(past.dtype(), room);
  past.copy_to({past.dtype(), past.shape(), block.data(), nullptr, room});
  return {block.data(), Claim{block.owner(), shape}};
}

}  // namespace braze
