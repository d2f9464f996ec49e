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
  constexpr int64_t kLargestResident = 1 << 19;
  constexpr int64_t kMostResident = 8 << 20;
  ArenaLayout layout;
  int64_t resident_bytes = 0;
  std::vector<Lease> leases;  // By address.
  for (const step::Plan::Tenant& tenant : tenants) {
    const Type& type = tenant.operand.type;
    int64_t bytes =
        round_up(count_elements(evaluate(type.shape, symbols)) * size_of(type.dtype), kCacheLine);
    if (tenant.has_border && bytes <= kLargestResident && resident_bytes + bytes <= kMostResident) {
      // They lie before the others, whose offsets are moved along at the end.
      resident_bytes += bytes;
      layout.offsets.push_back(-resident_bytes);
      layout.residents.push_back(tenant.operand.buffer);
      continue;
    }
    std::erase_if(leases, [&](const Lease& lease) { return lease.last_step < tenant.first_step; });
    int64_t begin = 0;
    auto next = leases.begin();
    for (; next != leases.end() && next->begin - begin < bytes; ++next) begin = next->end;
    leases.insert(next, {begin, begin + bytes, tenant.last_step});
    layout.offsets.push_back(begin);
    layout.bytes = std::max(layout.bytes, begin + bytes);
  }
  for (int64_t& offset : layout.offsets) offset += resident_bytes;
  layout.bytes += resident_bytes;
  return layout;
}

}  // namespace braze
