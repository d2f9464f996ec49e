#include "schedule/loops.h"

#include <bit>
#include <utility>

#include "base/ranges.h"

namespace braze::schedule {
namespace {

const Dim& extent_of(const sym::Expr& variable) { return variable.atom()->a; }

class Refiner {
 public:
  Refiner(const Index& axes, sym::Exprs offsets)
      : loops_{{}, axes, std::move(offsets), filter(axes, [](const sym::Expr& axis) {
                 return !axis.is_constant();
               })} {}

  Loops run() && {
    Index& variables = loops_.variables;
    for (size_t i = 0; i < variables.size();) i += split(i) ? 0 : 1;
    for (size_t i = 0; i + 1 < variables.size();) i += merge(i) ? 0 : 1;
    loops_.extents = map(variables, extent_of);
    Index axes = axes_of(loops_.extents);
    for (sym::Expr& x : loops_.index) {
      x = rewrite(x, [&](const sym::Atom& atom) -> std::optional<sym::Expr> {
        if (atom.kind != sym::Atom::Kind::Index) return {};
        auto id = [](const sym::Expr& variable) { return variable.atom()->id; };
        return axes[std::ranges::find(variables, atom.id, id) - variables.begin()];
      });
    }
    return std::move(loops_);
  }

 private:
  sym::Expr fresh(const Dim& extent) { return sym::index(next_id_++, extent); }

  void set(const sym::Expr& variable, const sym::Expr& value) {
    for (auto* exprs : {&loops_.index, &loops_.offsets}) {
      for (sym::Expr& x : *exprs) x = replace(x, variable, value);
    }
  }

  /// The size of an inner part of `variable` that some offset divides away.
  std::optional<Dim> divisor_of(const sym::Expr& variable) const {
    std::optional<Dim> found;
    for (const sym::Expr& offset : loops_.offsets) {
      for_each_atom(offset, [&](const sym::AtomPtr& atom) {
        if (found || atom->kind != sym::Atom::Kind::Div) return;
        std::optional<Dim> step = slope(atom->a, variable);
        if (!step || *step == 0 || atom->b % *step != 0) return;
        Dim inner = atom->b / *step;
        const Dim& extent = extent_of(variable);
        bool is_proper =
            inner != 1 && inner != extent && inner.range().lo >= 0 && !has_index(inner);
        if (is_proper && extent / inner * inner == extent && extent != 0) found = inner;
      });
    }
    return found;
  }

  bool split(size_t i) {
    constexpr size_t kMostLoops = 16;
    Index& variables = loops_.variables;
    std::optional<Dim> size =
        variables.size() < kMostLoops ? divisor_of(variables[i]) : std::nullopt;
    if (!size) return false;
    sym::Expr outer = fresh(extent_of(variables[i]) / *size);
    sym::Expr inner = fresh(*size);
    set(std::exchange(variables[i], inner), outer * *size + inner);
    variables.insert(variables.begin() + static_cast<int64_t>(i), outer);
    return true;
  }

  bool merge(size_t i) {
    Index& variables = loops_.variables;
    sym::Expr outer = variables[i];
    sym::Expr inner = variables[i + 1];
    bool runs_on = std::ranges::all_of(loops_.offsets, [&](const sym::Expr& offset) {
      std::optional<sym::Expr> step = slope(offset, inner);
      return step && slope(offset, outer) == *step * extent_of(inner);
    });
    if (!runs_on) return false;
    sym::Expr both = fresh(extent_of(outer) * extent_of(inner));
    set(outer, both / extent_of(inner));
    set(inner, both % extent_of(inner));
    variables[i] = both;
    variables.erase(variables.begin() + static_cast<int64_t>(i) + 1);
    return true;
  }

  Loops loops_;
  int next_id_ = 1 << 19;
};

}  // namespace

bool Loops::is_contiguous(size_t i) const {
  return std::ranges::all_of(offsets, [&](const sym::Expr& offset) {
    std::optional<sym::Expr> step = slope(offset, variables[i]);
    return step == 0 || step == 1;
  });
}

Loops refine(const Index& axes, sym::Exprs offsets) {
  return Refiner(axes, std::move(offsets)).run();
}

int lanes_for(const Dim& extent, const Target& target) {
  int64_t most = std::clamp<int64_t>(extent.range().hi, 1, target.lanes(DType::F32));
  return static_cast<int>(std::bit_ceil(static_cast<uint64_t>(most)));
}

Spans whole_spans(const Shape& extents) { return map(extents, loop::Span::all); }

Pieces::Pieces(const Shape& extents, int divisible, int64_t positions, int step)
    : whole_(whole_spans(extents)) {
  if (divisible == 0) return;
  int cut = divisible - 1;
  while (cut > 0 && estimate(product(part(extents, cut))) < positions) --cut;
  if (cut + 1 < std::ssize(extents)) step = 1;
  size_ = max(positions / max(product(part(extents, cut + 1)), 1), 1);
  if (extents[cut].is_constant())
    size_ = ceil_div(extents[cut], max(ceil_div(extents[cut], size_), 1));
  size_ = max(ceil_div(size_, step), 1) * step;
  grid = join(part(extents, 0, cut), Shape{ceil_div(extents[cut], size_)});
}

Spans Pieces::at(const Index& position) const {
  Spans spans = whole_;
  for (size_t i = 0; i < grid.size(); ++i)
    spans[i] = spans[i].piece(position[i], i + 1 == grid.size() ? size_ : 1);
  return spans;
}

loop::Values fold_over(loop::Nest& nest, const Spans& spans, loop::Width width, int unroll,
                       const loop::Values& initial, const FoldStep& step) {
  auto width_at = [&](size_t i) { return i + 1 == spans.size() ? width : loop::Width(); };
  size_t rolled = spans.size();
  for (int64_t copies = 1; rolled > 0 && width.lanes == 1; --rolled) {
    const Dim& count = spans[rolled - 1].count;
    if (!count.is_constant() || (copies *= std::max<int64_t>(count.offset(), 1)) > unroll) break;
  }
  FoldStep descend = [&](const Index& outer, const loop::Values& carried) {
    size_t i = outer.size();
    if (i == spans.size()) return step(outer, carried);
    auto inside = [&](const sym::Expr& at, const loop::Values& values) {
      return descend(join(outer, Index{at}), values);
    };
    if (i < rolled) return nest.fold_over(spans[i], width_at(i), carried, inside);
    loop::Values values = carried;
    for (int64_t copy = 0; copy < spans[i].count.offset(); ++copy) {
      values = inside(nest.name(spans[i].first + copy, spans[i].extent), values);
    }
    return values;
  };
  return descend({}, initial);
}

void for_each(loop::Nest& nest, const Spans& spans, loop::Width width,
              const std::function<void(const Index&)>& visit) {
  fold_over(nest, spans, width, 1, {}, [&](const Index& position, const loop::Values&) {
    visit(position);
    return loop::Values();
  });
}

}  // namespace braze::schedule
