#include "schedule/chain.h"

#include "base/ranges.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

Shape rows_of(const Shape& shape) { return part(shape, 0, std::ssize(shape) - 1); }

bool has_row_fold(const Stage& stage) { return stage.row_axes == stage.value.rank() - 1; }

/// Whether `stage` loses nothing by running a few whole rows at a time.
bool runs_by_rows(const Stage& stage, const Target& target) {
  constexpr int64_t kFewestRows = 8;
  constexpr int64_t kMostRowBytes = 1 << 16;
  const Shape& shape = stage.shape();
  if (stage.is_scan() || stage.is_scatter() || shape.size() < 2) return false;
  if (estimate(product(rows_of(shape))) < kFewestRows) return false;
  if (estimate(shape.back()) * size_of(stage.value.dtype()) > kMostRowBytes) return false;
  if (!stage.product) return has_row_fold(stage) || stage.fold_axes.empty();
  // Each block of rows reads all of its group's right operand, which must therefore stay cached.
  const Product& product = *stage.product;
  int64_t bytes = estimate(product.depth() * product.columns()) * size_of(stage.value.dtype());
  return base_of(product.contraction.input(1))->op != Op::Constant && bytes <= target.l2_bytes;
}

class ChainFinder {
 public:
  ChainFinder(const Partition& partition, const Target& target)
      : partition_(partition), target_(target) {
    for (const Stage& stage : partition.stages) {
      ++writers_[stage.place.buffer];
      if (stage.owner == stage.value) producers_[stage.owner.id()] = &stage;
      for (const Read& read : stage.reads) readers_[read.tensor.id()].push_back(&stage);
    }
  }

  /// `last`, after the stages that can move down to join it.
  Chain ending_in(const Stage& last) const {
    constexpr size_t kMostStages = 8;
    Chain chain{&last};
    bool gains = last.product || has_row_fold(last);
    while (gains && runs_by_rows(last, target_) && chain.size() < kMostStages) {
      const Stage* next = latest_joiner(chain);
      if (!next) break;
      chain.insert(std::ranges::upper_bound(chain, next), next);
    }
    return chain;
  }

 private:
  const Stage* latest_joiner(const Chain& chain) const {
    const Stage* latest = nullptr;
    for (const Stage* member : chain) {
      for (const Read& read : member->reads) {
        auto producer = producers_.find(read.tensor.id());
        if (producer == producers_.end() || contains(chain, producer->second)) continue;
        if (producer->second > latest && can_join(*producer->second, chain))
          latest = producer->second;
      }
    }
    return latest;
  }

  bool can_join(const Stage& stage, const Chain& chain) const {
    BufferId buffer = stage.place.buffer;
    if (partition_.buffers[buffer] != stage.owner || writers_.at(buffer) != 1) return false;
    if (!runs_by_rows(stage, target_)) return false;
    const Product* other = product_in(chain);
    if (stage.product && other && stage.product->rows() != other->rows()) return false;
    return std::ranges::all_of(readers_.at(stage.owner.id()), [&](const Stage* reader) {
      return contains(chain, reader) && reads_own_rows(*reader, stage.owner);
    });
  }

  static bool reads_own_rows(const Stage& reader, Tensor x) {
    Shape rows = rows_of(reader.shape());
    sym::Expr row = flatten(axes_of(rows), rows);
    return product(rows) == product(rows_of(x.shape())) &&
           std::ranges::all_of(reader.reads, [&](const Read& read) {
             return read.tensor != x || flatten(read.index, rows_of(x.shape())) == row;
           });
  }

  const Partition& partition_;
  const Target& target_;
  std::unordered_map<BufferId, int> writers_;
  std::unordered_map<NodeId, const Stage*> producers_;
  std::unordered_map<NodeId, std::vector<const Stage*>> readers_;
};

}  // namespace

const Product* product_in(const Chain& chain) {
  auto found =
      std::ranges::find_if(chain, [](const Stage* stage) { return stage->product.has_value(); });
  return found == chain.end() ? nullptr : &*(*found)->product;
}

std::vector<Chain> find_chains(const Partition& partition, const Target* target) {
  if (!target) return map(partition.stages, [](const Stage& stage) { return Chain{&stage}; });
  ChainFinder finder(partition, *target);
  std::vector<Chain> chains;
  std::vector<bool> is_taken(partition.stages.size());
  for (size_t i = partition.stages.size(); i-- > 0;) {
    if (is_taken[i]) continue;
    chains.push_back(finder.ending_in(partition.stages[i]));
    for (const Stage* stage : chains.back()) is_taken[stage - partition.stages.data()] = true;
  }
  std::ranges::reverse(chains);
  return chains;
}

}  // namespace braze::schedule
