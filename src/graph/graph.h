// The graph of primitives. Nodes are immutable, equal nodes are one node, and a node comes after
// its inputs, so a pass is a loop that builds one graph from another.
#pragma once

#include <deque>
#include <unordered_map>

#include "base/scalar.h"
#include "runtime/check.h"
#include "sym/shape.h"

namespace braze {

/// Below, `i` is a position in the result, and `index` is written over `axes_of` its shape.
enum class Op : uint8_t {
  Input,     ///< The graph's input `number`.
  Constant,  ///< `data`.
  Iota,      ///< The i64 value of `index[0]` at `i`.
  Sizes,     ///< A small integer or bool tensor, with `index` listing its elements in order.

  Map,       ///< `scalar` of the inputs at `i`. They have the result's shape.
  View,      ///< The input at `index`. It reshapes, permutes, broadcasts, slices and slides.
  Assemble,  ///< Inputs that tile the result. `index` lists the first corner of each in turn.
  Copy,      ///< The input, stored in row-major order.

  Reduce,    ///< The input's last `number` axes, folded with `scalar`.
  Contract,  ///< The sum over the last `number` axes of the product of two inputs of one shape.
  Scan,      ///< The running fold with `scalar` along axis `number`, up to and including `i`.

  /// Only compiled code has this. It applies the matrix `data` along each of the first `number`
  /// axes of (terms..., blocks..., channels). Each result goes to `index`, which is written over
  /// those axes, or nowhere if that is past the end.
  Transform,

  Gather,   ///< Input 0 at the position that the other inputs, one for each axis, hold at `i`.
  Scatter,  ///< Input 0, with input 1 written or combined at such positions, in row-major order.

  /// Only compiled code has this. It is input 0, a corner of an `Input`, with input 1 after it
  /// along axis `number`, in memory that has room for more: see runtime/growth.h.
  Append,

  Bind,    ///< Gives the symbol `binds[0]` the value of its i64 scalar input. No result.
  Check,   ///< Stops the run unless `check` holds. No result, and never dead.
  Call,    ///< The host function `name` of the inputs.
  If,      ///< Region 0 of the other inputs if input 0 is true, otherwise region 1.
  While,   ///< See `while_loop`.
  Result,  ///< Result `number` of a Call, If or While.
};

std::string_view to_string(Op op);

/// Whether the host, and not a kernel, reads the inputs of `op`.
inline bool is_run_by_host(Op op) { return Op::Bind <= op && op <= Op::While; }

class Graph;
using NodeId = int;

/// A constant's elements. Large ones are equal only if they are the same memory.
struct ConstantData : Array {
  bool operator==(const ConstantData& other) const;
};

/// The source nodes that a node came from, for errors and profiles. It is no part of equality.
struct Origin {
  std::shared_ptr<const std::string> name;
  std::string_view text() const { return name ? std::string_view(*name) : std::string_view(); }
  bool operator==(const Origin&) const { return true; }
};

struct Node {
  Op op;
  Type type{};
  std::vector<NodeId> inputs{};
  std::optional<ScalarOp> scalar{};
  int number = 0;
  Index index{};
  ConstantData data{};
  std::string name{};
  std::optional<SizeCheck> check{};
  std::vector<std::shared_ptr<const Graph>> regions{};
  std::vector<Type> results{};  ///< Of a Call, If or While.
  sym::Exprs binds{};           ///< The symbols that take their values here.
  /// Of a Contract over one axis: see schedule/pairing.h. Only a product's tile can compute it.
  bool is_paired = false;
  int code_bits =
      0;  ///< Of a Contract of codes, which also needs a tile: see schedule/quantized.h.
  bool guesses_finite = false;  ///< Of a Transform, or of the Map from `prim::guess_finite`.

  Origin origin{};

  bool operator==(const Node&) const = default;
};

/// A node of a graph, which must outlive it.
class Tensor {
 public:
  Tensor() = default;
  Tensor(Graph* graph, NodeId id) : graph_(graph), id_(id) {}

  Graph& graph() const { return *graph_; }
  NodeId id() const { return id_; }
  const Node& node() const;
  const Node* operator->() const { return &node(); }

  const Type& type() const { return node().type; }
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int rank() const { return static_cast<int>(shape().size()); }
  Dim size() const { return product(shape()); }

  /// A negative `axis` counts from the end. One out of range is the user's error.
  const Dim& dim(int axis) const;

  Tensor input(int i) const { return {graph_, node().inputs[i]}; }
  std::vector<Tensor> inputs() const;

  explicit operator bool() const { return graph_ != nullptr; }
  bool operator==(const Tensor&) const = default;

 private:
  Graph* graph_ = nullptr;
  NodeId id_ = -1;
};

using Tensors = std::vector<Tensor>;

/// A function from tensors to tensors. It stays where it is made, since tensors point to it.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// An empty graph that shares this one's symbols: a region of it, or its next version.
  std::unique_ptr<Graph> sibling() const;

  /// Adds `node` as it is, unless an equal one exists. `primitives.h` has the checked way in.
  Tensor add(Node node);

  /// Adds the next input. Each size that is one of `binds` gives that symbol its value.
  Tensor add_input(Type type, sym::Exprs binds = {});

  /// A symbol that no related graph has used.
  sym::Expr new_symbol(sym::Interval range = sym::kSizes);
  int symbol_count() const { return *symbol_count_; }

  int size() const { return static_cast<int>(nodes_.size()); }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  const std::vector<NodeId>& inputs() const { return inputs_; }

  std::vector<NodeId> outputs;
  Origin origin;          ///< Given to the nodes that are added from now on.
  bool may_guess = true;  ///< Whether its builders may add checks that are guesses.

 private:
  std::deque<Node> nodes_;
  std::unordered_multimap<uint64_t, NodeId> by_hash_;
  std::vector<NodeId> inputs_;
  std::shared_ptr<int> symbol_count_ = std::make_shared<int>(0);
};

inline const Node& Tensor::node() const { return (*graph_)[id_]; }

std::vector<NodeId> ids_of(const Tensors& tensors);

/// `axis` of `rank` axes as a non-negative number. One out of range is the user's error.
int normalize_axis(int64_t axis, int rank);

/// Calls `visit` on each expression in `node` and its regions.
void for_each_expr(const Node& node, const std::function<void(const sym::Expr&)>& visit);

/// Calls `visit` on the id of each symbol in those expressions.
void for_each_symbol(const Node& node, const std::function<void(int)>& visit);

/// Whether each node matters: to an output, to a check, or through a symbol that it binds.
std::vector<bool> live_nodes(const Graph& graph);

/// One line for each live node.
std::string to_string(const Graph& graph);

}  // namespace braze

BRAZE_PRINTABLE(braze::Op);
