#include "ops/broadcast.h"

#include "base/error.h"
#include "base/ranges.h"
#include "graph/primitives.h"

namespace braze::ops {
namespace {

using enum SizeCheck::Relation;

constexpr char kMismatch[] = "cannot broadcast a size of {} against one of {}";

std::pair<Dim, Dim> simpler_first(const Dim& a, const Dim& b) {
  auto complexity = [](const Dim& size) {
    int atoms = 0;
    int newest = 0;
    for_each_atom(size, [&](const sym::AtomPtr& atom) {
      ++atoms;
      newest = std::max(newest, atom->id);
    });
    return std::tuple(atoms, newest, size.hash());
  };
  return complexity(a) <= complexity(b) ? std::pair(a, b) : std::pair(b, a);
}

bool differ(const Dim& a, const Dim& b) { return proves_lt(a, b) || proves_lt(b, a); }

/// Takes `a` and `b` to be equal if they must be, or if that is a fair guess.
std::optional<Dim> unify(Graph& graph, const Dim& a, const Dim& b, bool must) {
  if (!must && (!graph.may_guess || differ(a, b))) return {};
  auto [simple, other] = simpler_first(a, b);
  prim::check(graph, {simple, Equal, other, kMismatch, {simple, other}, !must});
  return simple;
}

/// The size that `sizes` broadcast to: the largest, or 0 if one is.
Dim joint_size(Shape sizes) {
  std::ranges::sort(sizes, {}, &Dim::hash);
  return std::accumulate(sizes.begin() + 1, sizes.end(), sizes[0], sym::max) *
         std::accumulate(sizes.begin(), sizes.end(), Dim(1), sym::min);
}

void collect_maximands(const Dim& size, Shape& found) {
  const sym::Atom* atom = size.atom();
  if (!atom || atom->kind != sym::Atom::Kind::Max) return void(position_in(found, size));
  collect_maximands(atom->a, found);
  collect_maximands(atom->b, found);
}

/// Undoes `joint_size`, so that a chain of broadcasts does not nest it ever deeper.
Shape sources_of(const Dim& size) {
  if (size.terms().size() != 1) return {size};
  for (const sym::AtomPtr& factor : size.terms()[0].factors) {
    Shape sources;
    collect_maximands(Dim(factor), sources);
    if (sources.size() > 1 && joint_size(sources) == size) return sources;
  }
  return {size};
}

Dim broadcast_sizes(Graph& graph, const Dim& a, const Dim& b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (auto size = unify(graph, a, b, differ(a, 1) && differ(b, 1))) return *size;
  require_equal(graph, (a - 1) * (b - 1) * (a - b), 0, kMismatch, {a, b});
  if (differ(a, 1) || differ(b, 1)) return differ(a, 1) ? a : b;
  Shape sources = sources_of(a);
  for (const Dim& source : sources_of(b)) position_in(sources, source);
  return joint_size(sources);
}

/// Where position `i` of an axis of size `to` reads one of size `from`.
sym::Expr stretch(Graph& graph, const Dim& from, const Dim& to, const sym::Expr& i) {
  if (from == 1) return 0;
  if (from == to || unify(graph, from, to, differ(from, 1) || to == 1)) return i;
  require_equal(graph, (from - 1) * (from - to), 0, kMismatch, {from, to});
  return sym::min(i, from - 1);
}

Shape with_rank(const Shape& shape, size_t rank) {
  return join(Shape(rank - shape.size(), 1), shape);
}

}  // namespace

void require_equal(Graph& graph, const Dim& a, const Dim& b, std::string message,
                   sym::Exprs values) {
  prim::check(graph, {a, Equal, b, std::move(message), std::move(values)});
}

void require_at_most(Graph& graph, const Dim& a, const Dim& b, std::string message,
                     sym::Exprs values) {
  prim::check(graph, {a, LessEqual, b, std::move(message), std::move(values)});
}

Dim same_size(Graph& graph, const Dim& a, const Dim& b, std::string_view what) {
  if (a == b) return a;
  require_equal(graph, a, b, fmt::format("{} differ: {{}} and {{}}", what), {a, b});
  return simpler_first(a, b).first;
}

bool guess_equal(Graph& graph, const Dim& a, const Dim& b) {
  return a == b || unify(graph, a, b, false).has_value();
}

Tensor with_shape(Tensor x, const Shape& shape, std::string_view what) {
  require(x.rank() == std::ssize(shape), "{} differ: {} and {}", what, x.shape(), shape);
  for (int axis = 0; axis < x.rank(); ++axis) same_size(x.graph(), x.dim(axis), shape[axis], what);
  Index index = axes_of(shape);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) == 1) index[axis] = 0;
  }
  return prim::view(x, shape, index);
}

Shape broadcast_shapes(Graph& graph, const Shape& a, const Shape& b) {
  size_t rank = std::max(a.size(), b.size());
  Shape result = with_rank(a, rank);
  Shape other = with_rank(b, rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    const Dim& x = result[axis];
    const Dim& y = other[axis];
    require(x == y || x == 1 || y == 1 || !x.is_constant() || !y.is_constant(),
            "cannot broadcast the shapes {} and {} together", a, b);
    result[axis] = broadcast_sizes(graph, x, y);
  }
  return result;
}

Tensor broadcast_to(Tensor x, const Shape& shape) {
  if (x.shape() == shape) return x;
  int extra = static_cast<int>(shape.size()) - x.rank();
  require(extra >= 0, "cannot broadcast {} to {}", x.type(), shape);
  Index index = part(axes_of(shape), extra);
  for (int axis = 0; axis < x.rank(); ++axis) {
    index[axis] = stretch(x.graph(), x.dim(axis), shape[extra + axis], index[axis]);
  }
  return prim::view(x, shape, index);
}

Tensors broadcast(Tensors tensors) {
  Shape shape = tensors.at(0).shape();
  for (Tensor x : tensors) shape = broadcast_shapes(x.graph(), shape, x.shape());
  for (Tensor& x : tensors) x = broadcast_to(x, shape);
  return tensors;
}

Tensor along(Tensor x, int axis, int rank) {
  require(axis >= 0 && axis + x.rank() <= rank, "{} does not fit at axis {} of {}", x.type(), axis,
          rank);
  Shape shape = join(Shape(axis, 1), x.shape(), Shape(rank - axis - x.rank(), 1));
  return prim::view(x, shape, part(axes_of(shape), axis, axis + x.rank()));
}

}  // namespace braze::ops
