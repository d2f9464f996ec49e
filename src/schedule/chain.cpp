#include "schedule/chain.h"

#include <unordered_set>

#include "base/ranges.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

/// Whether `stage` folds each of its rows, and no more than a row.
bool folds_rows(const Stage& stage) {
  return !stage.product && !stage.fold_axes.empty() &&
         stage.row_axes == std::ssize(stage.row_shape());
}

/// Whether `stage` loses nothing by running a few whole rows at a time.
bool runs_by_rows(const Stage& stage, const Target& target) {
  constexpr int64_t kFewestRows = 8;
  constexpr int64_t kMostRowBytes = 1 << 16;
  int64_t rows = estimate(product(stage.row_shape()));
  if (stage.is_scan() || stage.is_scatter() || rows < kFewestRows) return false;
  if (estimate(stage.value.size()) / rows * size_of(stage.value.dtype()) > kMostRowBytes)
    return false;
  if (!stage.product) return !stage.anchor && (folds_rows(stage) || stage.fold_axes.empty());
  // Each block of rows reads all of its group's right operand, which must therefore stay cached.
  const Product& product = *stage.product;
  int64_t bytes = estimate(product.depth() * product.columns()) * size_of(stage.value.dtype());
  return base_of(product.contraction.input(1))->op != Op::Constant && bytes <= target.l2_bytes;
}

class ChainFinder {
 public:
  ChainFinder(const Partition& partition, const Target& target)
      : partition_(partition),
        target_(target),
        writers_(partition.buffers.size()),
        readers_(writers_) {
    for (const Stage& stage : partition.stages) {
      writers_[stage.place.buffer].push_back(&stage);
      for (BufferId buffer : buffers_read_by(stage)) readers_[buffer].push_back(&stage);
    }
  }

  std::vector<Chain> run() {
    std::vector<Chain> chains;
    for (auto last = partition_.stages.rbegin(); last != partition_.stages.rend(); ++last) {
      if (!taken_.contains(&*last)) chains.push_back(ending_in(*last));
    }
    std::ranges::reverse(chains);
    return chains;
  }

 private:
  std::vector<BufferId> buffers_read_by(const Stage& stage) const {
    std::vector<BufferId> buffers;
    for (const Read& read : stage.reads) {
      auto place = partition_.places.find(read.tensor.id());
      if (place != partition_.places.end()) position_in(buffers, place->second.buffer);
    }
    return buffers;
  }

  /// `last`, after the stages that can move down to join it.
  Chain ending_in(const Stage& last) {
    constexpr size_t kMostStages = 8;
    Chain chain{{&last}};
    bool gains = (last.product || folds_rows(last)) && runs_by_rows(last, target_);
    while (const Stage* next =
               gains && chain.stages.size() < kMostStages ? latest_joiner(chain) : nullptr) {
      chain.stages.insert(std::ranges::upper_bound(chain.stages, next), next);
      taken_.insert(next);
      const auto& readers = readers_[next->place.buffer];
      if (std::ranges::all_of(readers, [&](const Stage* r) { return contains(chain.stages, r); })) {
        chain.local.push_back(next);
      }
    }
    return chain;
  }

  const Stage* latest_joiner(const Chain& chain) const {
    const Stage* latest = nullptr;
    for (const Stage* member : chain.stages) {
      for (BufferId buffer : buffers_read_by(*member)) {
        const Stage* writer = writers_[buffer].size() == 1 ? writers_[buffer][0] : nullptr;
        if (writer > latest && !taken_.contains(writer) && can_join(*writer, chain))
          latest = writer;
      }
    }
    return latest;
  }

  bool can_join(const Stage& stage, const Chain& chain) const {
    BufferId buffer = stage.place.buffer;
    if (partition_.read_by_host.contains(buffer) || !runs_by_rows(stage, target_)) return false;
    if (stage.place.offset != flatten(axes_of(stage.shape()), stage.shape())) return false;
    const Product* other = product_in(chain);
    if (stage.product && other && stage.product->rows() != other->rows()) return false;
    return std::ranges::all_of(readers_[buffer], [&](const Stage* reader) {
      return reader > chain.stages.back() ||
             (contains(chain.stages, reader) && reads_own_rows(*reader, stage));
    });
  }

  bool reads_own_rows(const Stage& reader, const Stage& writer) const {
    Shape rows = reader.row_shape();
    sym::Expr row = flatten(axes_of(rows), rows);
    return product(rows) == product(writer.row_shape()) &&
           std::ranges::all_of(reader.reads, [&](const Read& read) {
             auto place = partition_.places.find(read.tensor.id());
             if (place == partition_.places.end() || place->second.buffer != writer.place.buffer)
               return true;
             return read.tensor.shape() == writer.shape() &&
                    place->second.offset == writer.place.offset &&
                    flatten(read.index, writer.row_shape()) == row;
           });
  }

  const Partition& partition_;
  const Target& target_;
  std::vector<std::vector<const Stage*>> writers_, readers_;  ///< By buffer.
  std::unordered_set<const Stage*> taken_;
};

}  // namespace

const Product* product_in(const Chain& chain) {
  auto found = std::ranges::find_if(chain.stages,
                                    [](const Stage* stage) { return stage->product.has_value(); });
  return found == chain.stages.end() ? nullptr : &*(*found)->product;
}

std::vector<Chain> find_chains(const Partition& partition, const Target* target) {
  if (target) return ChainFinder(partition, *target).run();
  return map(partition.stages, [](const Stage& stage) { return Chain{{&stage}}; });
}

}  // namespace braze::schedule
