#include "runtime/arena.h"

#include <algorithm>

#include "base/memory.h"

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

ArenaLayout lay_out(const std::vector<step::Plan::Tenant>& tenants,
                    std::span<const int64_t> symbols) {
  struct Lease {
    int64_t begin, end;
    int last_step;
  };
  ArenaLayout layout;
  std::vector<Lease> leases;  // By address.
  for (const step::Plan::Tenant& tenant : tenants) {
    const Type& type = tenant.operand.type;
    int64_t bytes = Array(type.dtype, evaluate(type.shape, symbols), nullptr).byte_size();
    std::erase_if(leases, [&](const Lease& lease) { return lease.last_step < tenant.first_step; });
    int64_t begin = 0;
    auto next = leases.begin();
    for (; next != leases.end() && next->begin - begin < bytes; ++next) begin = next->end;
    int64_t end = round_up(begin + bytes, kCacheLine);
    leases.insert(next, {begin, end, tenant.last_step});
    layout.offsets.push_back(begin);
    layout.bytes = std::max(layout.bytes, end);
  }
  return layout;
}

}  // namespace braze
