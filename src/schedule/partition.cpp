// The walk goes from the outputs back, so that when it comes to a node it knows each index that the
// node is wanted at, and inside which loops.
#include "schedule/partition.h"

#include <utility>

#include "base/memory.h"
#include "base/ranges.h"
#include "schedule/epilogue.h"
#include "schedule/loops.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

struct Use {
  int stage;
  Index index;
  Index loops;                 ///< The variables of the enclosing loops, outermost first.
  int nesting = 0;             ///< How many unstored nodes lie between here and the stage.
  bool needs_memory = false;   ///< Whether only a stored tensor will do.
  bool is_recomputed = false;  ///< Whether the user is itself computed more than once.

  /// The loops up to the innermost that the index depends on. The rest it is hoisted out of.
  Index needed_loops() const {
    Index needed = loops;
    while (!needed.empty() && !depends_on(index, needed.back())) needed.pop_back();
    return needed;
  }
};

int64_t trips(const Index& loops) {
  return estimate(
      product(map(loops, [](const sym::Expr& v) { return v.atom() ? v.atom()->a : 1; })));
}

bool is_computed(Op op) { return op >= Op::Map && op <= Op::Scatter && op != Op::View; }
bool is_fold(Op op) { return op == Op::Reduce || op == Op::Contract; }

/// Whether `x` is one instruction on operands that are broadcast, so that reading them again is
/// quicker than reading `x`.
bool is_cheap_broadcast(Tensor x) {
  constexpr int64_t kLeastGrowth = 16;
  return x->op == Op::Map && info(*x->scalar).cost <= 1 && !x->guesses_finite &&
         std::ranges::all_of(x.inputs(), [&](Tensor input) {
           return input->op == Op::View &&
                  kLeastGrowth * estimate(input.input(0).size()) <= estimate(x.size());
         });
}

bool is_statistic(const Stage& stage, const sym::Exprs& offsets) {
  constexpr int64_t kShortestFold = 8;
  if (stage.anchor || stage.fold_axes.empty() || stage.row_axes < stage.value.rank()) return false;
  auto streams = [&](const Index& axes, int64_t shortest) {
    Loops loops = refine(axes, offsets);
    return !loops.extents.empty() && estimate(loops.extents.back()) >= shortest &&
           loops.is_contiguous(loops.extents.size() - 1);
  };
  return !streams(axes_of(stage.shape()), 1) &&
         std::ranges::any_of(stage.fold_axes,
                             [&](const auto& fold) { return streams(fold.second, kShortestFold); });
}

bool has_division(const sym::Expr& x) {
  bool found = false;
  for_each_atom(x, [&](const sym::AtomPtr& atom) {
    found |= atom->kind == sym::Atom::Kind::Div && atom->has_index;
  });
  return found;
}

/// The distance between the rows of `x`. They start on cache lines if that wastes little, and never
/// all in the same set of the cache.
Dim pitch_of(Tensor x) {
  constexpr int64_t kCacheWay = 4096;
  int64_t line = kCacheLine / size_of(x.dtype());
  int64_t length = x.dim(-1).constant().value_or(0);
  int64_t pitch = round_up(length, line);
  if (length == 0 || 3 * pitch > 4 * length) return x.dim(-1);
  return pitch * size_of(x.dtype()) % kCacheWay == 0 ? pitch + line : pitch;
}

class Partitioner {
 public:
  Partitioner(Graph& graph, const Target* target)
      : graph_(graph),
        target_(target),
        live_(live_nodes(graph)),
        users_(graph.size()),
        uses_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      epochs_.push_back((id > 0 ? epochs_.back() : 0) + (live_[id] && !graph[id].binds.empty()));
      gathers_.push_back(
          graph[id].op == Op::Gather ||
          (graph[id].op == Op::Map &&
           std::ranges::any_of(graph[id].inputs, [&](NodeId input) { return gathers_[input]; })));
      if (!live_[id]) continue;
      for (NodeId input : graph[id].inputs) users_[input].push_back(id);
    }
    if (!target) return;
    for (const Epilogue& members : find_epilogues(graph, users_, *target)) {
      anchors_.emplace(members.back(), members.front());
      inside_epilogues_.insert(members.begin(), members.end() - 1);
    }
  }

  Partition run() && {
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      if (live_[id] && !is_run_by_host(graph_[id].op))
        visit({&graph_, id}, std::exchange(uses_[id], {}));
    }
    std::ranges::reverse(result_.stages);
    for (Stage& stage : result_.stages)
      stage.is_statistic = is_statistic(stage, result_.offsets(stage));
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (live_[id] && is_run_by_host(graph_[id].op)) mark_read_by_host(graph_[id].inputs);
    }
    mark_read_by_host(graph_.outputs);
    return std::move(result_);
  }

 private:
  void mark_read_by_host(const std::vector<NodeId>& ids) {
    for (NodeId id : ids)
      result_.read_by_host.insert(result_.places.at(base_of({&graph_, id}).id()).buffer);
  }

  void visit(Tensor x, const std::vector<Use>& uses) {
    if (x->op == Op::View || can_inline(x, uses)) {
      for (Use use : uses) {
        if (x->op != Op::View) use.is_recomputed = uses.size() > 1;
        expand(x, use);
      }
      return;
    }
    for (const Use& use : uses) result_.stages[use.stage].reads.push_back({x, use.index});
    if (x->op == Op::Iota || x->op == Op::Sizes) return;
    Place place = place_of(x, uses);
    if (x->op == Op::Assemble || x->op == Op::Copy) {
      for (int i = 0; i < std::ssize(x->inputs); ++i) fill(x, place, x.input(i), corner(x, i));
    } else if (x->op == Op::Append) {
      Index end(x.rank());
      end[x->number] = x.input(0).dim(x->number);
      fill(x, place, x.input(1), end);
    } else if (is_computed(x->op)) {
      expand(x, add_stage(x, x, place));
    }
    if (x->op == Op::Scatter) {
      result_.overwritten.insert(place.buffer);
      fill(x, place, x.input(0), Index(x.rank()));
    }
  }

  bool can_inline(Tensor x, const std::vector<Use>& uses) const {
    constexpr int kMostNesting = 96;
    constexpr size_t kMostRecomputations = 3;
    if (x->op == Op::Constant)
      return x->data.size() == 1 && x.dtype() != DType::String && !is_held(x);
    if (inside_epilogues_.contains(x.id())) return true;
    if (x->op != Op::Map && x->op != Op::Gather && !is_fold(x->op)) return false;
    if (anchors_.contains(x.id()) || result_.places.contains(x.id())) return false;
    if (is_cheap_broadcast(x)) return std::ranges::none_of(uses, &Use::needs_memory);
    for (const Use& use : uses) {
      if (use.needs_memory || use.nesting > kMostNesting || use.stage != uses[0].stage)
        return false;
      if (gathers_[x.id()] && is_transposed_copy(use)) return false;
      Index loops = hoists(result_.stages[use.stage]) ? use.needed_loops() : use.loops;
      if (trips(loops) > estimate(x.size())) return false;
    }
    if (is_fold(x->op)) return uses.size() == 1 && can_inline_fold(uses[0]);
    return uses.size() == 1 ||
           (uses.size() <= kMostRecomputations && x->op == Op::Map && info(*x->scalar).cost <= 1 &&
            std::ranges::none_of(uses, &Use::is_recomputed));
  }

  /// A gather is laid out to read whole vectors, which it cannot do in another order.
  bool is_transposed_copy(const Use& use) const {
    if (result_.stages[use.stage].owner->op != Op::Copy || use.nesting > 0 || use.loops.empty())
      return false;
    return depends_on(use.index, use.loops.back()) &&
           !depends_on(use.index.back(), use.loops.back());
  }

  bool can_inline_fold(const Use& use) const {
    constexpr int64_t kFewestRows = 4;
    constexpr int64_t kMostSerialWork = 1 << 14;
    const Stage& stage = result_.stages[use.stage];
    Index loops = use.needed_loops();
    bool starves_threads =
        trips(loops) < kFewestRows && estimate(stage.value.size()) > kMostSerialWork;
    return hoists(stage) && std::ssize(loops) <= stage.value.rank() && !starves_threads;
  }

  static bool hoists(const Stage& stage) {
    return !stage.anchor && !stage.is_scan() && !stage.is_scatter();
  }

  /// Whether the host reads `x`, perhaps through a view.
  bool is_held(Tensor x) const {
    return std::ranges::any_of(users_[x.id()], [&](NodeId user) {
      return is_run_by_host(graph_[user].op) ||
             (graph_[user].op == Op::View && is_held({&graph_, user}));
    });
  }

  /// Passes a use of `x` on to its inputs.
  void expand(Tensor x, Use use) {
    if (x->op == Op::View) {
      use.index = substitute(x->index, use.index);
      return want(x.input(0), use);
    }
    Stage& stage = result_.stages[use.stage];
    position_in(stage.members, x);
    ++use.nesting;
    Tensors inputs = x.inputs();
    if (is_fold(x->op)) {
      use.loops = use.needed_loops();
      if (x == stage.value || trips(use.loops) == estimate(stage.value.size()))
        stage.outer_folds.push_back({x, use.index});
      stage.row_axes = std::min(stage.row_axes,
                                x == stage.value ? x.rank() : static_cast<int>(use.loops.size()));
      Index axes = map(part(inputs[0].shape(), x.rank()),
                       [&](const Dim& extent) { return sym::index(next_variable_++, extent); });
      stage.fold_axes[x.id()] = axes;
      use.index = join(use.index, axes);
      use.loops = join(use.loops, axes);
      use.needs_memory = stage.product.has_value();
    } else if (x->op == Op::Transform) {
      use.index = axes_of(inputs[0].shape());
      use.needs_memory = true;
    } else if (x->op == Op::Gather) {
      Use source = use;
      source.needs_memory = true;
      source.index = known_positions(part(inputs, 1), use.index);
      want(inputs[0], source);
      inputs = filter(part(inputs, 1), [](Tensor position) { return position->op != Op::Iota; });
    } else if (x->op == Op::Scatter) {
      stage.reads.push_back({x, known_positions(part(inputs, 2), use.index)});
      inputs = part(inputs, 1);
    }
    for (Tensor input : inputs) want(input, use);
  }

  static Index known_positions(const Tensors& positions, const Index& at) {
    return map(positions, [&](Tensor position) {
      return position->op == Op::Iota ? substitute(position->index[0], at) : 0;
    });
  }

  void want(Tensor x, const Use& use) {
    for (Use& known : uses_[x.id()]) {
      if (known.stage != use.stage || known.index != use.index) continue;
      known.needs_memory |= use.needs_memory;
      known.nesting = std::max(known.nesting, use.nesting);
      return;
    }
    uses_[x.id()].push_back(use);
  }

  Use add_stage(Tensor owner, Tensor value, Place place) {
    Stage stage{
        .owner = owner, .value = value, .place = std::move(place), .row_axes = value.rank()};
    if (owner == value && anchors_.contains(value.id())) {
      stage.anchor = {&graph_, anchors_.at(value.id())};
      stage.product = as_product(stage.anchor, *target_);
    }
    Use use{static_cast<int>(result_.stages.size()), stage.position(), axes_of(stage.shape())};
    result_.stages.push_back(std::move(stage));
    return use;
  }

  Place place_of(Tensor x, const std::vector<Use>& uses) {
    constexpr int64_t kGrowth = 512;  // Room that is not written takes no memory.
    Shape shape = x.shape();
    if (x->op == Op::Append) shape[x->number] = ceil_div(shape[x->number], kGrowth) * kGrowth;
    auto reads_by_rows = [](const Use& use) { return !has_division(use.index.back()); };
    bool is_own = is_computed(x->op) && x->op != Op::Copy && x.rank() > 1;
    if (target_ && is_own && std::ranges::all_of(uses, reads_by_rows)) shape.back() = pitch_of(x);
    Place own{static_cast<BufferId>(result_.buffers.size()), flatten(axes_of(x.shape()), shape)};
    auto [entry, is_new] = result_.places.emplace(x.id(), own);
    if (is_new) result_.buffers.push_back({x, {x.dtype(), shape}});
    return entry->second;
  }

  static Index corner(Tensor whole, int64_t piece) {
    if (whole->op == Op::Copy) return Index(whole.rank());
    return part(whole->index, piece * whole.rank(), (piece + 1) * whole.rank());
  }

  /// Gets `piece` into its part of `whole`: by having it computed there, or else by a copy.
  void fill(Tensor whole, const Place& place, Tensor piece, Index at) {
    Index axes = axes_of(piece.shape());
    for (size_t axis = 0; axis < at.size(); ++axis) at[axis] += axes[axis];
    Place part{place.buffer, substitute(place.offset, at)};
    Tensor base = base_of(piece);
    if (std::optional<Place> home = home_in(part, piece);
        home && can_move(piece, whole, place.buffer)) {
      result_.places.emplace(base.id(), *home);
    } else {
      want(piece, add_stage(whole, piece, part));
    }
  }

  bool can_move(Tensor piece, Tensor whole, BufferId buffer) const {
    Tensor base = base_of(piece);
    bool is_private = users_[piece.id()].size() == 1 && users_[base.id()].size() == 1;
    // A buffer's size may depend on the symbols that are bound when its epoch starts.
    return is_computed(base->op) && base->op != Op::Copy && !result_.places.contains(base.id()) &&
           epochs_[base.id()] == epochs_[whole.id()] &&
           (is_private || !result_.overwritten.contains(buffer));
  }

  /// The place that gives the base of `piece` the effect of storing `piece` in `place`.
  static std::optional<Place> home_in(const Place& place, Tensor piece) {
    std::optional<Index> back = invert(piece);
    if (!back) return {};
    sym::Expr offset = substitute(place.offset, *back);
    Index axes = axes_of(base_of(piece).shape());
    if (!std::ranges::all_of(axes,
                             [&](const sym::Expr& v) { return slope(offset, v).has_value(); }))
      return {};
    return Place{place.buffer, offset};
  }

  Graph& graph_;
  const Target* target_;
  std::vector<bool> live_;
  std::vector<bool> gathers_;  ///< Whether each node is a gather, or elementwise on one.
  std::vector<std::vector<NodeId>> users_;
  std::vector<std::vector<Use>> uses_;
  std::vector<int> epochs_;                     ///< How many nodes up to each one bind symbols.
  std::unordered_map<NodeId, NodeId> anchors_;  ///< By the last node of the epilogue.
  std::unordered_set<NodeId> inside_epilogues_;

  int next_variable_ = 256;
  Partition result_;
};

}  // namespace

std::optional<BufferId> Partition::buffer_of(const Read& read) const {
  auto place = places.find(read.tensor.id());
  return place == places.end() ? std::nullopt : std::optional(place->second.buffer);
}

sym::Expr Partition::offset(const Read& read) const {
  if (read.tensor->op == Op::Iota) return substitute(read.tensor->index[0], read.index);
  if (read.tensor->op == Op::Sizes) return flatten(read.index, read.tensor.shape());
  return substitute(places.at(read.tensor.id()).offset, read.index);
}

sym::Exprs Partition::offsets(const Stage& stage) const {
  sym::Exprs all = map(stage.reads, [&](const Read& read) { return offset(read); });
  if (!stage.is_scatter()) all.push_back(stage.place.offset);
  return all;
}

Partition partition(Graph& graph, const Target* target) { return Partitioner(graph, target).run(); }

}  // namespace braze::schedule
