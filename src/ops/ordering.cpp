#include "ops/ordering.h"

#include <bit>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/ranges.h"
#include "ops/expect.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

/// Calls `search` with the distinct `keys` in order, and maps its answer back to a position in
/// them.
template <class Key, class Search>
Tensor search_sorted(const std::vector<Key>& keys, Search search) {
  std::map<Key, int64_t> last;
  for (int64_t i = 0; i < std::ssize(keys); ++i) last[keys[i]] = i;
  Tensor found = search(map(last, [](const auto& entry) { return entry.first; }));
  Extents positions = map(last, [](const auto& entry) { return entry.second; });
  positions.push_back(std::ssize(keys));
  return take(prim::constant(found.graph(), Array::of(positions, {std::ssize(positions)})), found,
              0);
}

}  // namespace

Tensor order_keys(Tensor x) {
  if (x.dtype() == DType::String)
    return prim::call("rank_strings", {x}, {{DType::I64, x.shape()}})[0];
  if (x.dtype() == DType::U64) return prim::bitcast(x, DType::I64) ^ INT64_MIN;
  if (!is_float(x.dtype())) return cast(x, DType::I64);
  x = widen(x);
  bool is_wide = x.dtype() == DType::F64;
  int64_t highest = is_wide ? INT64_MAX : INT32_MAX;
  Tensor bits = prim::bitcast(x, is_wide ? DType::I64 : DType::I32);
  return where(is_nan(x), highest, where(bits < 0, -(bits & highest), bits));
}

int64_t order_key(Scalar x) {
  if (x.dtype == DType::U64) return x.to_integer() ^ INT64_MIN;
  if (!is_float(x.dtype)) return x.to_integer();
  double value = x.to_real();
  bool is_wide = x.dtype == DType::F64;
  if (std::isnan(value)) return is_wide ? INT64_MAX : INT32_MAX;
  auto size =
      static_cast<int64_t>(Scalar::real(is_wide ? x.dtype : DType::F32, std::abs(value)).bits);
  return value < 0 ? -size : size;
}

Tensor top_k(Tensor x, const Dim& k, int axis, bool largest) {
  require_at_most(x.graph(), k, x.dim(axis), "cannot take the top {} of {} elements",
                  {k, x.dim(axis)});
  Tensor keys = move_axis(cast(order_keys(x), DType::I64), axis, -1);
  Type type = keys.type();
  type.shape.back() = k;
  Tensor found =
      prim::call("smallest", {largest ? ~keys : keys, from_size(x.graph(), k)}, {type})[0];
  return move_axis(found, -1, axis);
}

// A binary search, which finds the count bit by bit.
Tensor count_below(Tensor sorted, Tensor values, bool or_equal) {
  Dim size = with_rank(sorted, 1, "the sorted array").dim(0);
  Tensor keys = order_keys(sorted);
  Tensor wanted = order_keys(values);
  Tensor count = zeros(values.graph(), {DType::I64, values.shape()});
  if (size.range().lo == 0) keys = pad(keys, {0}, {1});
  for (auto step = std::bit_floor<uint64_t>(size.range().hi); step > 0; step /= 2) {
    Tensor more = minimum(count + step, size);
    Tensor last = take(keys, more - 1, 0);
    count = where(or_equal ? last <= wanted : last < wanted, more, count);
  }
  return count;
}

Distinct unique(Tensor x, int axis, bool sorted) {
  Tensor keys = move_axis(cast(order_keys(x), DType::I64), axis, 0);
  keys = prim::reshape(keys, {keys.dim(0), product(part(keys.shape(), 1))});
  sym::Expr count = x.graph().new_symbol();
  Type each_kind{DType::I64, {count}};
  Tensors found = prim::call("unique_rows", {keys, scalar(x.graph(), DType::Bool, sorted)},
                             {each_kind, {DType::I64, {keys.dim(0)}}, each_kind}, {count});
  return {found[0], found[1], found[2]};
}

Tensor find(const Array& table, Tensor x) {
  require(table.dtype() == x.dtype(), "cannot look for {} among keys of {}", x.type(),
          table.dtype());
  std::vector<int> all = interval(0, static_cast<int>(table.size()));
  if (x.dtype() != DType::String) {
    return find_rows(map(all, [&](int i) { return Extents{order_key(Scalar::at(table, i))}; }),
                     unsqueeze(cast(order_keys(x), DType::I64), {-1}));
  }
  auto texts = map(all, [&](int i) { return std::string(table.string(i)); });
  return search_sorted(texts, [&](const std::vector<std::string>& sorted) {
    Tensor keys = prim::constant(x.graph(), Array::of_strings(sorted, {std::ssize(sorted)}));
    return prim::call("find_strings", {keys, x}, {{DType::I64, x.shape()}})[0];
  });
}

Tensor find_rows(const std::vector<Extents>& table, Tensor x) {
  return search_sorted(table, [&](const std::vector<Extents>& sorted) {
    Extents flat;
    for (const Extents& row : sorted) flat.insert(flat.end(), row.begin(), row.end());
    Array keys = Array::of(flat, {std::ssize(sorted), x.dim(-1).constant().value()});
    return prim::call("find_rows", {prim::constant(x.graph(), keys), x},
                      {{DType::I64, part(x.shape(), 0, x.rank() - 1)}})[0];
  });
}

}  // namespace braze::ops
