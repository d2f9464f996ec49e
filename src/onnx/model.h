// An ONNX file as plain data. Weights are not copied: they refer to the bytes that were read.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <variant>

#include "braze/array.h"

namespace braze::onnx {

/// A declared size: a number, a name, or neither.
struct Size {
  std::optional<int64_t> number;
  std::string name;
};

struct DeclaredType {
  enum class Kind : uint8_t { Unknown, Tensor, Sequence, Optional, Map };

  Kind kind = Kind::Unknown;
  std::optional<DType> dtype;              ///< Of a tensor's elements, or of a map's keys.
  std::optional<std::vector<Size>> shape;  ///< Of a tensor, if its rank is declared.
  std::vector<DeclaredType> element;       ///< The one type that a container holds.
};

/// As ONNX spells it: "tensor(float)", "seq(map(int64,tensor(float)))".
std::string to_string(const DeclaredType& type);

/// The dtype with this number in `TensorProto.DataType`.
DType to_dtype(int64_t code);

struct Declaration {
  std::string name;
  DeclaredType type;
};

struct GraphDef;

struct Attribute {
  /// Stands for this attribute of the enclosing function.
  struct Reference {
    std::string name;
  };

  std::string name;
  std::variant<std::monostate, int64_t, float, std::string, Array, std::vector<int64_t>,
               std::vector<float>, std::vector<std::string>, std::shared_ptr<const GraphDef>,
               DeclaredType, Reference>
      value;
};

struct NodeDef {
  std::string name;
  std::string domain;  ///< Empty for the standard one.
  std::string op;
  std::string overload;
  std::vector<std::string> inputs;  ///< An empty name leaves one out, as in `outputs`.
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes;
};

struct GraphDef {
  std::string name;
  std::string description;
  std::vector<Declaration> inputs;  ///< One that is also an initializer has that as its default.
  std::vector<Declaration> outputs;
  std::map<std::string, Array, std::less<>> initializers;
  std::vector<NodeDef> nodes;         ///< Each comes after those that it uses.
  std::vector<std::string> captures;  ///< The names that it uses from enclosing graphs.
};

/// The graphs among `attributes`.
std::vector<const GraphDef*> subgraphs(const std::vector<Attribute>& attributes);

/// Puts the nodes of `graph` in order and finds its captures. Its subgraphs must have theirs.
void link_nodes(GraphDef& graph);

/// The version of each domain.
using Opsets = std::map<std::string, int64_t, std::less<>>;

struct FunctionDef {
  std::string domain;
  std::string overload;
  GraphDef body;  ///< It has the function's name.
  std::vector<Attribute> defaults;
  Opsets opsets;
};

struct Model {
  GraphDef graph;
  Opsets opsets;
  std::vector<FunctionDef> functions;

  int64_t ir_version = 0;
  int64_t version = 0;
  std::string producer;
  std::string domain;
  std::string description;
  std::map<std::string, std::string> metadata;

  std::vector<std::filesystem::path> external_files;  ///< Those that weights were read from.
};

/// `bytes` live as long as `owner`. External data is looked for in `folder`, and is an error if
/// there is none.
Model read_model(std::span<const std::byte> bytes, std::shared_ptr<const void> owner,
                 const std::optional<std::filesystem::path>& folder = {});

}  // namespace braze::onnx
