#include "runtime/arena.h"

#include <algorithm>

#include "base/memory.h"
#include "base/ranges.h"

namespace braze {

bool Arena::fit(int64_t bytes) {
  constexpr int64_t kSpareBytes = 4 << 20;
  constexpr int kMostOversizedRuns = 8;
  oversized_runs_ = capacity_ > 2 * bytes + kSpareBytes ? oversized_runs_ + 1 : 0;
  if (bytes <= capacity_ && oversized_runs_ < kMostOversizedRuns) return false;
  *this = {};
  // The slack costs nothing until it is touched, and spares a growing model a move on each run.
  int64_t capacity = bytes + bytes / 4;
  memory_ = allocate_pages(capacity);
  capacity_ = capacity;
  return true;
}

ArenaLayout lay_out(const step::Plan& plan, std::span<const int64_t> symbols) {
  struct Slot {
    int64_t bytes = 0;
    int border = 0;  ///< The one that stays in it.
    int last_step = -1;
    int64_t middle = 0;
  };
  constexpr int64_t kLargestResident = 1 << 19;
  constexpr int64_t kMostResident = 8 << 20;
  ArenaLayout layout;
  int64_t resident_bytes = 0;
  std::vector<Slot> slots;
  std::vector<std::pair<size_t, int64_t>> leases;
  std::vector<int64_t> sizes = map(plan.types, [&](const Type& type) {
    return round_up(count_elements(evaluate(type.shape, symbols)) * size_of(type.dtype),
                    2 * kCacheLine);
  });
  for (const auto& [buffer, type, first_step, last_step, own_border] : plan.tenants) {
    int64_t bytes = sizes[type];
    auto best_for = [&](int border) {
      auto misfit = [&](const Slot& slot) {
        bool is_free = slot.last_step < first_step && slot.border == border;
        return is_free ? std::abs(slot.bytes - bytes) : INT64_MAX;
      };
      auto best = std::ranges::min_element(slots, {}, misfit);
      return best != slots.end() && misfit(*best) < INT64_MAX ? best : slots.end();
    };
    auto slot = best_for(own_border);
    bool is_refused = bytes > kLargestResident || resident_bytes + bytes > kMostResident;
    int border = slot == slots.end() && is_refused ? 0 : own_border;
    if (slot = best_for(border); slot == slots.end()) {
      slot = slots.insert(slot, {.border = border});
      resident_bytes += border != 0 ? bytes : 0;
    }
    *slot = {std::max(slot->bytes, bytes), border, last_step};
    leases.emplace_back(slot - slots.begin(), bytes);
    if (border != 0) layout.residents.push_back(buffer);
  }
  for (Slot& slot : slots) {
    slot.middle = layout.bytes + slot.bytes / 2;
    layout.bytes += slot.bytes;
  }
  for (auto [slot, bytes] : leases) layout.offsets.push_back(slots[slot].middle - bytes / 2);
  return layout;
}

}  // namespace braze
