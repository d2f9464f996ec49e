// Turns a tensor at an index into loop instructions: a load if it is stored, and otherwise its
// formula, where a view is only a change of index.
#pragma once

#include "schedule/loops.h"
#include "schedule/partition.h"

namespace braze::schedule {

/// A kernel, and what the host must know to launch it.
struct KernelPlan {
  loop::Kernel kernel;
  std::vector<BufferId> buffers;
  sym::Exprs sizes;
  Dim tasks;
  Dim scratch_bytes;
  std::vector<std::string> fault_sites;
  bool guesses_finite = false;
};

class Emitter {
 public:
  Emitter(const Partition& partition, const Target& target)
      : partition_(partition), nest_(target) {}

  loop::Nest& nest() { return nest_; }
  const Partition& partition() const { return partition_; }

  /// Gives the kernel a task for each position in `grid`, and returns the current one's.
  Index task_in(const Shape& grid);

  /// The same, for a grid of `Pieces`. Returns the current task's piece.
  Spans share_out(const Shape& extents, int divisible, int64_t positions, int step);

  /// A pointer to `count` elements of the thread's scratch memory.
  loop::Value scratch(DType dtype, const Dim& count);

  /// Keeps what `stages` write in one piece of scratch memory: of each sheet, only `count` rows
  /// from row `first`.
  void keep_local(const std::vector<const Stage*>& stages, int sheet_axes, const sym::Expr& first,
                  const Dim& count);

  /// Leaves out all but the first `count` positions along a row of `x`, or along its fold.
  void shorten(Tensor x, const sym::Expr& count) { lengths_[x.id()] = count; }

  /// The loops over `extents` for a row of `x` or for its fold, less what is left out.
  Spans spans_for(Tensor x, const Shape& extents) const;

  /// The calls that follow are for `stage`.
  void begin(const Stage& stage) { stage_ = &stage; }

  loop::Value value(Tensor x, const Index& index);

  /// Word `number`, of 4 bytes, after the start of the stored tensor `x` at `index`.
  loop::Value word(Tensor x, const Index& index, int number);

  /// Runs the stage's outer folds for several of its positions in one loop, where they share loads.
  void fold_together(const std::vector<Index>& indices);

  /// Makes `value` what `x` is at `index`.
  void provide(Tensor x, const Index& index, loop::Value value);

  /// Writes to the stage's place, or reads back from it.
  void store(const Index& index, loop::Value value);
  loop::Value stored(const Index& index);

  /// Prefetches what lies `distance` elements past the stored tensor `x` at `index`.
  void prefetch(Tensor x, const Index& index, const sym::Expr& distance);
  void prefetch(BufferId buffer, const sym::Expr& offset);

  /// The position in `x` that `positions` hold at `index`. A bad one is reported, and becomes 0.
  Index position_in(Tensor x, const Tensors& positions, const Index& index, Tensor user);

  /// Ends the run with `NotFinite` unless `x` is finite.
  void expect_finite(loop::Value x);

  KernelPlan finish();

 private:
  struct Memory {
    loop::Value base;
    sym::Expr offset;
  };

  loop::Value base_of(BufferId buffer);
  Memory memory(const Place& place, const Index& index);
  Memory memory(Tensor x, const Index& index);
  loop::Value compute(Tensor x, const Index& index);
  loop::Value choose_size(Tensor x, const Index& index);
  loop::Values fold(Tensor x, const std::vector<Index>& indices);
  loop::Value checked(loop::Value position, const Dim& extent, Tensor user);

  /// Records a `Fault` in `site` if any lane of `is_bad` that counts is true.
  void report(loop::Value is_bad, int64_t site, loop::Value index, loop::Value extent);

  const Partition& partition_;
  loop::Nest nest_;
  const Stage* stage_ = nullptr;
  std::unordered_set<loop::ValueId> reported_;
  KernelPlan plan_{.tasks = 1, .scratch_bytes = sizeof(Fault)};
  std::unordered_map<NodeId, std::vector<std::pair<Index, loop::Value>>> known_;
  std::unordered_map<BufferId, std::function<Memory(const Index&)>> locals_;
  std::unordered_map<NodeId, sym::Expr> lengths_;
};

}  // namespace braze::schedule
