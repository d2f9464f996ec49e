#include "schedule/lower.h"

#include <map>

#include "base/ranges.h"
#include "graph/fold.h"
#include "schedule/cost.h"
#include "schedule/kernel.h"
#include "schedule/lifetimes.h"
#include "schedule/views.h"

namespace braze::schedule {
namespace {

std::string name_of(const Stage* stage) {
  if (stage->product) {
    const Node& node = stage->anchor.node();
    std::string kind = node.code_bits != 0 ? fmt::format("{}-bit", node.code_bits)
                       : node.is_paired    ? "paired"
                                           : "product";
    return fmt::format("{} {}x{}", kind, stage->product->tile.rows, stage->product->tile.columns());
  }
  if (stage->anchor)
    return fmt::format("transform {}", fmt::join(stage->anchor->data.shape(), "x"));
  if (stage->is_scan() || stage->is_scatter()) return std::string(to_string(stage->value->op));
  return !stage->fold_axes.empty() ? "fold" : stage->members.empty() ? "copy" : "map";
}

std::vector<std::string> sources_of(const Chain& chain) {
  std::vector<std::string> sources;
  for (const Stage* stage : chain.stages) {
    Tensors members = stage->members.empty() ? Tensors{stage->owner} : stage->members;
    std::ranges::reverse(members);
    for (Tensor member : members) {
      // Every node that uses a constant shares it, so its origin is only the first of them.
      if ((member->op == Op::View ? member.input(0) : member)->op == Op::Constant) continue;
      if (member->origin.name) position_in(sources, *member->origin.name);
    }
  }
  return sources;
}

/// What a kernel moves to and from memory, if each element moves once.
Dim bytes_of(const Chain& chain) {
  Dim bytes;
  Tensors counted = map(chain.stages, [](const Stage* stage) { return stage->owner; });
  for (const Stage* stage : chain.stages) {
    if (!chain.is_local(stage)) bytes += product(stage->shape()) * size_of(stage->value.dtype());
    for (const auto& [x, index] : stage->reads) {
      if (x->op == Op::Iota || contains(counted, x)) continue;
      counted.push_back(x);
      Dim count = stage->fold_axes.empty() ? min(x.size(), product(stage->shape())) : x.size();
      bytes += count * size_of(x.dtype());
    }
  }
  return bytes;
}

/// Lowers one graph. An epoch is a run of nodes between two that bind symbols. It starts with its
/// checks, which guard the sizes that its plan then works out.
class RoutineBuilder {
 public:
  RoutineBuilder(const Graph& graph, const LowerOptions& options,
                 std::vector<loop::Kernel>& kernels)
      : graph_(
            const_cast<Graph&>(graph)),  // Tensors are handles for writing too, but none is here.
        options_(options),
        kernels_(kernels),
        live_(live_nodes(graph)),
        partition_(partition(graph_, options.plain ? nullptr : &options.target)),
        buffers_(map(partition_.buffers, &Buffer::type)) {}

  Routine build() && {
    for (NodeId input : graph_.inputs()) {
      routine_.inputs.push_back(operand(input));
      routine_.binds = join(routine_.binds, graph_[input].binds);
    }
    routine_.outputs = map(graph_.outputs, [&](NodeId id) { return operand(id); });
    for (BufferId buffer = 0; buffer < std::ssize(buffers_); ++buffer) {
      Tensor x = partition_.buffers[buffer].tensor;
      if (x->op == Op::Constant) routine_.constants.emplace_back(buffer, x->data);
      if (x->op == Op::Result) results_[{x->inputs[0], x->number}] = buffer;
    }

    std::vector<Chain> chains =
        find_chains(partition_, options_.plain ? nullptr : &options_.target, options_.threads);
    auto chain = chains.begin();
    start_epoch(0);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      for (; chain != chains.end() && chain->stages.back()->owner.id() == id; ++chain)
        launch(*chain);
      if (!live_[id] || !is_run_by_host(graph_[id].op) || graph_[id].op == Op::Check) continue;
      routine_.steps.push_back(host_step(id));
      if (!graph_[id].binds.empty()) start_epoch(id + 1);
    }
    routine_.buffer_count = static_cast<int>(buffers_.size());
    plan_memory(routine_, buffers_);
    return std::move(routine_);
  }

 private:
  Operand operand(NodeId id) {
    return {partition_.places.at(base_of({&graph_, id}).id()).buffer, graph_[id].type};
  }

  step::Plan& plan() { return std::get<step::Plan>(routine_.steps[plan_]); }

  void start_epoch(NodeId first) {
    std::vector<NodeId> epoch;
    for (NodeId id = first; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      if (live_[id] && is_run_by_host(node.op) && !node.binds.empty()) break;
      epoch.push_back(id);
      if (node.check)
        routine_.steps.emplace_back(step::Check{*node.check, std::string(node.origin.text())});
    }
    auto next = static_cast<SizeId>(routine_.sizes.size());
    plan_ = routine_.steps.size();
    routine_.steps.emplace_back(step::Plan{next, next});
    size_ids_.clear();
    for (NodeId id :
         filter(epoch, [&](NodeId id) { return live_[id] && graph_[id].op == Op::Append; })) {
      Operand grown = operand(id);
      Tensor past = Tensor(&graph_, id).input(0);
      routine_.steps.emplace_back(
          step::Extend{grown, base_of(past)->number, past.shape(), buffers_[grown.buffer].shape});
    }
  }

  SizeId size_id(const Dim& size) {
    auto [entry, is_new] = size_ids_.emplace(size, plan().end_size);
    if (is_new) {
      routine_.sizes.push_back(size);
      ++plan().end_size;
    }
    return entry->second;
  }

  void launch(const Chain& chain) {
    Dim is_apart = starves_threads(chain, options_.threads);
    launch(chain, 1 - is_apart);
    if (is_apart == 0) return;
    for (const Stage* stage : chain.stages) {
      if (chain.is_local(stage)) buffers_[stage->place.buffer].shape[0] *= is_apart;
      launch({{stage}}, is_apart);
    }
  }

  /// The kernel does nothing where `runs` is 0.
  void launch(const Chain& chain, const Dim& runs) {
    KernelPlan kernel = emit_kernel(chain, partition_, options_.target, options_.threads);
    const Stage& last = *chain.stages.back();
    Dim flops;
    for (const Stage* stage : chain.stages) flops += flops_of(*stage);
    position_in(plan().scratch, size_id(kernel.scratch_bytes));
    routine_.steps.emplace_back(step::Launch{
        .kernel = position_in(kernels_, kernel.kernel),
        .buffers = kernel.buffers,
        .written = map(chain.stages, [](const Stage* stage) { return stage->place.buffer; }),
        .sizes = map(kernel.sizes, [&](const Dim& size) { return size_id(size); }),
        .tasks = size_id(kernel.tasks * runs),
        .flops = size_id(flops * runs),
        .bytes = size_id(bytes_of(chain) * runs),
        .can_fault = kernel.guesses_finite || !kernel.fault_sites.empty(),
        .draws_border = kernel.buffers.size() == 1 && last.owner->op == Op::Assemble &&
                        uniform_value(last.value) &&
                        !partition_.overwritten.contains(last.place.buffer),
        .fault_sites = kernel.fault_sites,
        .name = fmt::format("{}", fmt::join(map(chain.stages, name_of), " > ")),
        .sources = sources_of(chain),
    });
  }

  Step host_step(NodeId id) {
    const Node& node = graph_[id];
    auto arguments = map(node.inputs, [&](NodeId input) { return operand(input); });
    if (node.op == Op::Bind) return step::Bind{arguments[0].buffer, node.binds[0].atom()->id};
    step::Invoke invoke{
        .arguments = arguments, .binds = node.binds, .source = std::string(node.origin.text())};
    if (node.op == Op::Call)
      invoke.callee = step::Invoke::Call{node.name, find_host_function(node.name)};
    if (node.op == Op::If) invoke.callee = step::Invoke::If{};
    if (node.op == Op::While) invoke.callee = step::Invoke::While{node.number};
    for (const auto& region : node.regions) {
      invoke.regions.push_back(RoutineBuilder(*region, options_, kernels_).build());
    }
    for (int i = 0; i < std::ssize(node.results); ++i) {
      auto [entry, is_unused] = results_.emplace(std::pair(id, i), buffers_.size());
      if (is_unused) buffers_.push_back(node.results[i]);
      invoke.results.push_back({entry->second, node.results[i]});
    }
    return invoke;
  }

  struct Hash {
    size_t operator()(const Dim& size) const { return size.hash(); }
  };

  Graph& graph_;
  const LowerOptions& options_;
  std::vector<loop::Kernel>& kernels_;
  std::vector<bool> live_;
  Partition partition_;
  std::vector<Type> buffers_;
  std::map<std::pair<NodeId, int>, BufferId> results_;
  Routine routine_;
  size_t plan_ = 0;
  std::unordered_map<Dim, SizeId, Hash> size_ids_;
};

}  // namespace

Lowered lower(const Graph& graph, const LowerOptions& options) {
  Lowered result;
  result.main = RoutineBuilder(graph, options, result.kernels).build();
  return result;
}

}  // namespace braze::schedule
