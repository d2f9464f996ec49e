#include "schedule/chain.h"

#include <unordered_set>

#include "base/ranges.h"
#include "schedule/cost.h"
#include "schedule/map_chains.h"

namespace braze::schedule {
namespace {

constexpr size_t kMostStages = 8;

/// Whether `stage` folds each of its rows, and no more than a row.
bool folds_rows(const Stage& stage) {
  return !stage.product && !stage.fold_axes.empty() &&
         stage.row_axes == std::ssize(stage.row_shape());
}

/// Whether `stage` loses nothing by running a few whole rows at a time.
bool runs_by_rows(const Stage& stage) {
  constexpr int64_t kFewestRows = 8;
  constexpr int64_t kMostRowBytes = 1 << 17;
  if (stage.is_scan() || stage.is_scatter()) return false;
  if (estimate(product(stage.row_shape())) < kFewestRows) return false;
  return stage.anchor ||
         (row_bytes(stage) <= kMostRowBytes && (folds_rows(stage) || stage.fold_axes.empty()));
}

class ChainFinder {
 public:
  ChainFinder(const Partition& partition, const Target& target, int threads)
      : partition_(partition),
        target_(target),
        threads_(threads),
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
      if (auto buffer = partition_.buffer_of(read)) position_in(buffers, *buffer);
    }
    return buffers;
  }

  std::vector<Read> reads_of(const Stage& reader, const Stage& writer) const {
    return filter(reader.reads, [&](const Read& read) {
      return partition_.buffer_of(read) == writer.place.buffer;
    });
  }

  /// `last`, after the stages that can move down to join it.
  Chain ending_in(const Stage& last) {
    Chain chain{{&last}};
    bool gains = (last.anchor || folds_rows(last)) && runs_by_rows(last);
    while (gains && chain.stages.size() < kMostStages && grow(chain)) {
    }
    if (chain.stages.size() == 1) chain = in_step_with(last);
    if (chain.stages.size() == 1) chain = in_bands_with(last);
    taken_.insert(chain.stages.begin(), chain.stages.end());
    return chain;
  }

  /// The stage that comes just before `chain`, if it is free.
  const Stage* stage_before(const Chain& chain) const {
    const Stage* first = chain.stages[0];
    return first == partition_.stages.data() || taken_.contains(first - 1) ? nullptr : first - 1;
  }

  /// `chain` after `stage`, which comes just before it, and is local if nothing else reads it.
  Chain led_by(const Stage& stage, Chain chain, Chain::Kind kind) const {
    BufferId buffer = stage.place.buffer;
    chain.kind = kind;
    chain.stages.insert(chain.stages.begin(), &stage);
    bool is_private = partition_.buffers[buffer].tensor == stage.value &&
                      !partition_.read_by_host.contains(buffer);
    if (is_private && readers_[buffer].back() <= &chain.last()) chain.locals.push_back({&stage});
    return chain;
  }

  Chain in_step_with(const Stage& last) const {
    constexpr size_t kMostLocals = 64;  // A longer kernel would be slow to compile, and no quicker.
    Chain chain{{&last}};
    while (const Stage* next = stage_before(chain)) {
      bool is_full =
          chain.stages.size() == kMostStages + std::min(chain.locals.size(), kMostLocals);
      if (is_full || !can_step_with(*next, chain, partition_)) break;
      chain = led_by(*next, chain, Chain::Kind::InStep);
    }
    return chain;
  }

  Chain in_bands_with(const Stage& last) const {
    Chain chain{{&last}};
    while (const Stage* next = stage_before(chain)) {
      Chain longer = led_by(*next, chain, Chain::Kind::InBands);
      if (!longer.is_local(next) || !pays_in_bands(longer, partition_, target_)) break;
      chain = std::move(longer);
    }
    return chain;
  }

  /// Adds the latest stage that can join, if there is one.
  bool grow(Chain& chain) const {
    Stages writers;
    for (const Stage* member : chain.stages) {
      for (BufferId buffer : buffers_read_by(*member)) {
        if (writers_[buffer].size() == 1) position_in(writers, writers_[buffer][0]);
      }
    }
    std::ranges::sort(writers, std::greater());
    for (const Stage* writer : writers) {
      if (contains(chain.stages, writer) || !can_join(*writer, chain)) continue;
      Chain longer = joined(chain, *writer);
      if (!pays(longer, target_, threads_)) continue;
      chain = std::move(longer);
      return true;
    }
    return false;
  }

  Chain joined(Chain chain, const Stage& stage) const {
    const Stages& readers = readers_[stage.place.buffer];
    chain.stages.insert(std::ranges::upper_bound(chain.stages, &stage), &stage);
    if (readers.back() > chain.stages.back()) return chain;
    auto heir = std::ranges::find_if(chain.locals, [&](const Stages& sharing) {
      return sharing[0] == readers.back() && can_overwrite(*sharing[0], stage);
    });
    if (heir == chain.locals.end()) heir = chain.locals.emplace(heir);
    heir->insert(heir->begin(), &stage);
    return chain;
  }

  bool can_join(const Stage& stage, const Chain& chain) const {
    BufferId buffer = stage.place.buffer;
    if (taken_.contains(&stage) || partition_.read_by_host.contains(buffer)) return false;
    if (!runs_by_rows(stage) || partition_.buffers[buffer].tensor.shape() != stage.shape())
      return false;
    if (!has_rows_of(stage, chain)) return false;
    return std::ranges::all_of(readers_[buffer], [&](const Stage* reader) {
      // Several threads may take the same rows up to a last product, so none may write them out.
      if (reader > chain.stages.back()) return !chain.last().anchor;
      return contains(chain.stages, reader) && reads_own_rows(*reader, stage);
    });
  }

  /// Whether the rows of `stage` fall into the sheets and groups that those of `chain` do.
  static bool has_rows_of(const Stage& stage, const Chain& chain) {
    Shape sheets = chain.sheets();
    if (stage.row_shape().size() < sheets.size() ||
        part(stage.row_shape(), 0, chain.sheet_axes()) != sheets) {
      return false;
    }
    if (stage.is_transform()) {
      return stage.anchor->number == chain.sheet_axes() &&
             stage.anchor->index == axes_of(stage.shape());
    }
    if (!stage.product) return true;
    if (!sheets.empty()) return stage.product->group_shape() == sheets;
    return chain.products().empty() || chain.products()[0].rows() == stage.product->rows();
  }

  bool reads_own_rows(const Stage& reader, const Stage& writer) const {
    Shape rows = reader.row_shape();
    sym::Expr row = flatten(axes_of(rows), rows);
    return product(rows) == product(writer.row_shape()) &&
           std::ranges::all_of(reads_of(reader, writer), [&](const Read& read) {
             return read.tensor.shape() == writer.shape() &&
                    partition_.places.at(read.tensor.id()).offset == writer.place.offset &&
                    flatten(read.index, writer.row_shape()) == row;
           });
  }

  /// Whether `stage` is done with each element of `other` by the time it writes its own.
  bool can_overwrite(const Stage& stage, const Stage& other) const {
    if (stage.anchor || stage.is_statistic || other.is_statistic || !stage.outer_folds.empty() ||
        stage.gathers()) {
      return false;
    }
    sym::Expr column = axes_of(stage.shape()).back();
    return stage.value.dtype() == other.value.dtype() &&
           stage.shape().back() == other.shape().back() &&
           std::ranges::all_of(reads_of(stage, other), [&](const Read& read) {
             return read.index.back() == column || !depends_on(read.index, column);
           });
  }

  const Partition& partition_;
  const Target& target_;
  int threads_;
  std::vector<Stages> writers_, readers_;  ///< By buffer, in order.
  std::unordered_set<const Stage*> taken_;
};

}  // namespace

bool Chain::is_local(const Stage* stage) const {
  return std::ranges::any_of(locals,
                             [&](const Stages& sharing) { return contains(sharing, stage); });
}

std::vector<Product> Chain::products() const {
  return map(filter(stages, [](const Stage* stage) { return stage->product.has_value(); }),
             [](const Stage* stage) { return *stage->product; });
}

Shape Chain::sheets() const { return part(last().row_shape(), 0, sheet_axes()); }

std::vector<Chain> find_chains(const Partition& partition, const Target* target, int threads) {
  if (target) return ChainFinder(partition, *target, threads).run();
  return map(partition.stages, [](const Stage& stage) { return Chain{{&stage}}; });
}

}  // namespace braze::schedule
