#include "graph/verify.h"

#include "base/error.h"
#include "base/ranges.h"
#include "graph/scope.h"

namespace braze {
namespace {

constexpr ScalarOp kCombiners[] = {ScalarOp::Add, ScalarOp::Mul, ScalarOp::Min, ScalarOp::Max,
                                   ScalarOp::And, ScalarOp::Or,  ScalarOp::Xor};

const Type kCondition{DType::Bool, {}};

bool has_value(Op op) { return op < Op::Bind || op == Op::Result; }

void require_dtype(ScalarOp op, DType dtype) {
  bool only_moves = op == ScalarOp::Select || op == ScalarOp::Cast || op == ScalarOp::Bitcast;
  require(accepts(op, dtype) && (only_moves || !is_half(dtype)), "{} does not take {}", op, dtype);
}

class Verifier {
 public:
  Verifier(const Graph& graph, const Node& node) : graph_(graph), node_(node), type_(node.type) {}

  void run() const {
    for (NodeId id : node_.inputs) {
      invariant(0 <= id && id < graph_.size(), "{} has an input from another graph", node_.op);
      expect(has_value(graph_[id].op) != (node_.op == Op::Result), "an input of the wrong kind");
    }
    for (const Dim& size : type_.shape) {
      expect(!has_index(size) && size.range().hi >= 0, "a negative or varying size");
    }
    for (const sym::Expr& x : node_.binds) {
      expect(x.atom() && x.atom()->kind == sym::Atom::Kind::Symbol, "binds what is no symbol");
    }
    switch (node_.op) {
      case Op::Input: return binds_appear_in({type_});
      case Op::Constant:
        return expect(type_ == Type{node_.data.dtype(), to_shape(node_.data.shape())},
                      "other data");
      case Op::Iota:
        expect(type_.dtype == DType::I64 && node_.index.size() == 1, "not one i64 expression");
        return index_is_over(type_.shape);
      case Op::Sizes:
        expect(is_integer(type_.dtype) || type_.dtype == DType::Bool, "no integers");
        expect(product(type_.shape) == node_.index.size(), "the wrong number of elements");
        return index_is_over({});
      case Op::Map: return elementwise();
      case Op::View:
        expect(count() == 1 && input(0).dtype == type_.dtype, "not one input of its dtype");
        expect(node_.index.size() == input(0).shape.size(), "an index of the wrong rank");
        return index_is_over(type_.shape);
      case Op::Assemble: return assemble();
      case Op::Copy: return expect(count() == 1 && input(0) == type_, "not one input of its type");
      case Op::Reduce: return combines(node_.scalar), folds_last_axes(1);
      case Op::Contract:
        if (node_.code_bits != 0 ||
            (count() == 2 && is_half(input(1).dtype) && type_.dtype == DType::F32))
          return expect(input(0).shape == input(1).shape, "unequal shapes");
        return combines(ScalarOp::Mul), folds_last_axes(2);
      case Op::Scan:
        combines(node_.scalar);
        expect(count() == 1 && input(0) == type_, "not one input of its type");
        return expect(0 <= node_.number && node_.number < std::ssize(type_.shape), "a bad axis");
      case Op::Transform:
        return expect(count() == 1 && node_.index.size() == type_.shape.size(),
                      "not one input, and a position for each axis");
      case Op::Gather: return positions(1, type_.shape);
      case Op::Scatter:
        if (node_.scalar) combines(node_.scalar);
        expect(count() >= 2 && input(0) == type_ && input(1).dtype == type_.dtype, "unequal types");
        return positions(2, input(1).shape);
      case Op::Append: return expect(count() == 2, "not two inputs");
      case Op::Bind:
        return expect(count() == 1 && input(0) == Type{DType::I64, {}} && node_.binds.size() == 1,
                      "not one i64 scalar and one symbol");
      case Op::Check:
        return expect(
            node_.check && !has_index(node_.check->left) && !has_index(node_.check->right),
            "no condition on sizes");
      case Op::Call: return binds_appear_in(node_.results);
      case Op::If: return branches();
      case Op::While: return loop();
      case Op::Result:
        return expect(count() == 1 && graph_[node_.inputs[0]].results.at(node_.number) == type_,
                      "another type than its source lists");
    }
  }

 private:
  int count() const { return static_cast<int>(node_.inputs.size()); }
  const Type& input(int i) const { return graph_[node_.inputs[i]].type; }

  void expect(bool condition, std::string_view fault) const {
    if (condition) return;
    bug("{} {} of {}: {}", node_.op, type_,
        map(node_.inputs, [&](NodeId id) { return to_string(graph_[id].type); }), fault);
  }

  void index_is_over(const Shape& shape) const {
    for (const sym::Expr& x : node_.index) {
      for_each_atom(x, [&](const sym::AtomPtr& atom) {
        expect(atom->kind != sym::Atom::Kind::Index ||
                   (atom->id < std::ssize(shape) && atom->a == shape[atom->id]),
               "an index over another shape's axes");
      });
    }
  }

  void binds_appear_in(const std::vector<Type>& types) const {
    for (const sym::Expr& symbol : node_.binds) {
      expect(std::ranges::any_of(types, [&](const Type& t) { return contains(t.shape, symbol); }),
             "binds a symbol that is none of its sizes");
    }
  }

  void elementwise() const {
    expect(node_.scalar && count() == info(*node_.scalar).arity, "the wrong number of operands");
    ScalarOp op = *node_.scalar;
    DType dtype = input(count() - 1).dtype;
    require_dtype(op, dtype);
    for (int i = 0; i < count(); ++i) {
      expect(input(i).shape == type_.shape, "unequal shapes");
      DType wanted = op == ScalarOp::Select && i == 0 ? DType::Bool : dtype;
      require(input(i).dtype == wanted, "operand {} of {} is {}, but must be {}", i, op,
              input(i).dtype, wanted);
    }
    if (op == ScalarOp::Cast || op == ScalarOp::Bitcast) {
      require(accepts(op, type_.dtype) &&
                  (op == ScalarOp::Cast || size_of(dtype) == size_of(type_.dtype)),
              "cannot {} {} to {}", op, dtype, type_.dtype);
    } else {
      expect(type_.dtype == (is_comparison(op) ? DType::Bool : dtype), "the wrong dtype");
    }
  }

  void assemble() const {
    expect(node_.index.size() == count() * type_.shape.size(), "not one corner for each piece");
    index_is_over({});
    Dim uncovered = product(type_.shape);
    for (int i = 0; i < count(); ++i) {
      require(input(i).dtype == type_.dtype, "cannot join {} with {}", type_.dtype, input(i).dtype);
      expect(input(i).shape.size() == type_.shape.size(), "unequal ranks");
      uncovered = uncovered - product(input(i).shape);
    }
    expect(!uncovered.is_constant() || uncovered == 0, "pieces that do not tile it");
  }

  void combines(std::optional<ScalarOp> combiner) const {
    expect(combiner && contains(kCombiners, *combiner), "no combiner");
    require_dtype(*combiner, type_.dtype);
  }

  void folds_last_axes(int operands) const {
    expect(count() == operands, "the wrong number of operands");
    const Type& last = input(operands - 1);
    require(last.dtype == input(0).dtype, "cannot multiply {} by {}", input(0).dtype, last.dtype);
    int64_t kept = std::ssize(last.shape) - node_.number;
    expect(node_.number >= 0 && kept >= 0 && last.shape == input(0).shape &&
               type_ == Type{last.dtype, part(last.shape, 0, kept)},
           "shapes that do not fit");
  }

  void positions(int first, const Shape& shape) const {
    expect(count() >= first && input(0).dtype == type_.dtype, "no input of its dtype");
    expect(count() - first == std::ssize(input(0).shape), "not one position for each axis");
    for (int i = first; i < count(); ++i) {
      expect(input(i) == Type{DType::I64, shape}, "positions of the wrong type");
    }
  }

  /// Whether a value of type `given` can be `wanted`, where `binds` may be any size.
  static bool fits(const Type& given, const Type& wanted, const sym::Exprs& binds) {
    return given.dtype == wanted.dtype &&
           std::ranges::equal(given.shape, wanted.shape, [&](const Dim& a, const Dim& b) {
             return a == b || depends_on_any(b, binds);
           });
  }

  void takes_arguments(size_t regions) const {
    expect(node_.regions.size() == regions, "the wrong number of regions");
    expect(count() > 0 && input(0) == kCondition, "no bool scalar for a condition");
    binds_appear_in(node_.results);
    for (const auto& region : node_.regions) {
      expect(std::ssize(region->inputs()) == count() - 1, "not one argument for each input");
      sym::Exprs local = bound_symbols(*region);
      for (int i = 1; i < count(); ++i) {
        expect(fits(input(i), (*region)[region->inputs()[i - 1]].type, local),
               "an argument of another type than its region takes");
      }
    }
  }

  void branches() const {
    takes_arguments(2);
    for (const auto& region : node_.regions) {
      expect(
          std::ranges::equal(output_types(*region), node_.results,
                             [&](const Type& a, const Type& b) { return fits(a, b, node_.binds); }),
          "a branch with other results");
    }
  }

  void loop() const {
    takes_arguments(1);
    const Graph& body = *node_.regions[0];
    std::vector<Type> outputs = output_types(body);
    expect(outputs.size() == 1 + node_.results.size() && outputs[0] == kCondition &&
               node_.number < std::min<int64_t>(count(), std::ssize(outputs)),
           "a body that does not give a condition and each result");
    sym::Exprs local = bound_symbols(body);
    for (int i = 0; i < node_.number; ++i) {
      expect(fits(outputs[1 + i], body[body.inputs()[i]].type, local),
             "a carried value that changes its type");
    }
  }

  const Graph& graph_;
  const Node& node_;
  const Type& type_;
};

void verify_scope(const Graph& graph, std::vector<bool> bound) {
  auto bind = [&](const Node& node) {
    for (const sym::Expr& symbol : node.binds) bound[symbol.atom()->id] = true;
  };
  for (NodeId id : graph.inputs()) bind(graph[id]);
  std::vector<bool> live = live_nodes(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!live[id]) continue;
    Node node = graph[id];
    verify(graph, node);
    for (const auto& region : node.regions) verify_scope(*region, bound);
    node.regions.clear();
    bind(node);
    for_each_symbol(node, [&](int symbol) {
      invariant(bound[symbol], "%{} uses s{} before it is bound", id, symbol);
    });
  }
}

}  // namespace

void verify(const Graph& graph, const Node& node) { Verifier(graph, node).run(); }

void verify(const Graph& graph) { verify_scope(graph, std::vector<bool>(graph.symbol_count())); }

}  // namespace braze
