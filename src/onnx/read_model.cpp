// The messages of onnx.proto, by their field numbers.
#include "base/error.h"
#include "base/ranges.h"
#include "onnx/model.h"
#include "onnx/read_tensor.h"

namespace braze::onnx {
namespace {

using namespace wire;  // NOLINT(google-build-using-namespace)

constexpr int kDeepestNesting = 64;

std::string read_domain(Message& message) {
  std::string domain = message.get_string();
  return domain == "ai.onnx" ? "" : domain;
}

void read_opset(Message message, Opsets& opsets) {
  std::string domain;
  int64_t version = 0;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(1): domain = read_domain(message); break;
      case number(2): version = message.get_int64(); break;
      default: message.skip();
    }
  }
  opsets[domain] = std::max(opsets[domain], version);
}

Size read_size(Message message) {
  Size size;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case number(1): size.number = message.get_int64(); break;
      case bytes(2): size.name = message.get_string(); break;
      default: message.skip();
    }
  }
  if (size.number.value_or(0) < 0) size.number.reset();
  return size;
}

std::vector<Size> read_shape(Message message) {
  std::vector<Size> shape;
  while (message.next(1, length_delimited)) shape.push_back(read_size(message.get_message()));
  return shape;
}

DeclaredType read_type(Message message, int depth) {
  using enum DeclaredType::Kind;
  require(depth < kDeepestNesting, "types are nested more than {} deep", kDeepestNesting);
  DeclaredType type;
  Message details;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(1): type.kind = Tensor; break;
      case bytes(4): type.kind = Sequence; break;
      case bytes(5): type.kind = Map; break;
      case bytes(9): type.kind = Optional; break;
      default: message.skip(); continue;
    }
    details = message.get_message();
  }
  while (details.next()) {
    if (details.tag_and_type() == number(1)) {
      if (int64_t code = details.get_int64()) type.dtype = to_dtype(code);
    } else if (details.wire_type() != length_delimited) {
      details.skip();
    } else if (type.kind == Tensor) {
      type.shape = read_shape(details.get_message());
    } else {
      type.element = {read_type(details.get_message(), depth + 1)};
    }
  }
  if (type.kind != Tensor && type.kind != Unknown) type.element.resize(1);
  return type;
}

Declaration read_declaration(Message message) {
  Declaration declaration;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(1): declaration.name = message.get_string(); break;
      case bytes(2): declaration.type = read_type(message.get_message(), 0); break;
      default: message.skip();
    }
  }
  return declaration;
}

GraphDef read_graph(Message message, Storage& storage, int depth);

/// A writer may leave out a value that is zero or empty, and give only its `AttributeType`.
decltype(Attribute::value) empty_value(int64_t type) {
  switch (type) {
    case 1: return 0.0F;
    case 2: return int64_t{0};
    case 3: return std::string();
    case 6: return std::vector<float>();
    case 7: return std::vector<int64_t>();
    case 8: return std::vector<std::string>();
    default: return {};
  }
}

template <class T>
std::vector<T>& list_in(Attribute& attribute) {
  auto* list = std::get_if<std::vector<T>>(&attribute.value);
  return list ? *list : attribute.value.emplace<std::vector<T>>();
}

Attribute read_attribute(Message message, Storage& storage, int depth) {
  Attribute attribute;
  auto& value = attribute.value;
  int64_t type = 0;
  std::string reference;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(1): attribute.name = message.get_string(); break;
      case real32(2): value = message.get_float(); break;
      case number(3): value = message.get_int64(); break;
      case bytes(4): value = message.get_string(); break;
      case bytes(5): value = read_tensor(message.get_message(), storage).array; break;
      case bytes(6):
        value = std::make_shared<GraphDef>(read_graph(message.get_message(), storage, depth + 1));
        break;
      case real32(7): list_in<float>(attribute).push_back(message.get_float()); break;
      case bytes(7):
        for (float x : message.get_packed_float()) list_in<float>(attribute).push_back(x);
        break;
      case number(8):
      case bytes(8): append(message, list_in<int64_t>(attribute)); break;
      case bytes(9): list_in<std::string>(attribute).push_back(message.get_string()); break;
      case bytes(14): value = read_type(message.get_message(), 0); break;
      case number(20): type = message.get_int64(); break;
      case bytes(21): reference = message.get_string(); break;
      case bytes(22): value = read_sparse_tensor(message.get_message(), storage).array; break;
      default: message.skip();
    }
  }
  if (std::holds_alternative<std::monostate>(value)) value = empty_value(type);
  if (!reference.empty()) value = Attribute::Reference{reference};
  return attribute;
}

NodeDef read_node(Message message, Storage& storage, int depth) {
  NodeDef node;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(1): node.inputs.push_back(message.get_string()); break;
      case bytes(2): node.outputs.push_back(message.get_string()); break;
      case bytes(3): node.name = message.get_string(); break;
      case bytes(4): node.op = message.get_string(); break;
      case bytes(5):
        node.attributes.push_back(read_attribute(message.get_message(), storage, depth));
        break;
      case bytes(7): node.domain = read_domain(message); break;
      case bytes(8): node.overload = message.get_string(); break;
      default: message.skip();
    }
  }
  return node;
}

GraphDef read_graph(Message message, Storage& storage, int depth) {
  require(depth < kDeepestNesting, "graphs are nested more than {} deep", kDeepestNesting);
  GraphDef graph;
  auto initialize = [&](NamedArray tensor) {
    graph.initializers.insert_or_assign(std::move(tensor.name), std::move(tensor.array));
  };
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(1): graph.nodes.push_back(read_node(message.get_message(), storage, depth)); break;
      case bytes(2): graph.name = message.get_string(); break;
      case bytes(5): initialize(read_tensor(message.get_message(), storage)); break;
      case bytes(10): graph.description = message.get_string(); break;
      case bytes(11): graph.inputs.push_back(read_declaration(message.get_message())); break;
      case bytes(12): graph.outputs.push_back(read_declaration(message.get_message())); break;
      case bytes(15): initialize(read_sparse_tensor(message.get_message(), storage)); break;
      default: message.skip();
    }
  }
  link_nodes(graph);
  return graph;
}

FunctionDef read_function(Message message, Storage& storage) {
  FunctionDef function;
  GraphDef& body = function.body;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(1): body.name = message.get_string(); break;
      case bytes(4): body.inputs.push_back({message.get_string()}); break;
      case bytes(5): body.outputs.push_back({message.get_string()}); break;
      case bytes(7): body.nodes.push_back(read_node(message.get_message(), storage, 0)); break;
      case bytes(9): read_opset(message.get_message(), function.opsets); break;
      case bytes(10): function.domain = read_domain(message); break;
      case bytes(11):
        function.defaults.push_back(read_attribute(message.get_message(), storage, 0));
        break;
      case bytes(13): function.overload = message.get_string(); break;
      default: message.skip();
    }
  }
  link_nodes(body);
  return function;
}

Model read_model(Message message, Storage& storage) {
  Model model;
  bool has_graph = false;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case number(1): model.ir_version = message.get_int64(); break;
      case bytes(2): model.producer = message.get_string(); break;
      case bytes(4): model.domain = message.get_string(); break;
      case number(5): model.version = message.get_int64(); break;
      case bytes(6): model.description = message.get_string(); break;
      case bytes(7):
        model.graph = read_graph(message.get_message(), storage, 0);
        has_graph = true;
        break;
      case bytes(8): read_opset(message.get_message(), model.opsets); break;
      case bytes(14): model.metadata.insert(read_entry(message.get_message())); break;
      case bytes(25):
        model.functions.push_back(read_function(message.get_message(), storage));
        break;
      default: message.skip();
    }
  }
  require(has_graph, "this is not an ONNX model: it holds no graph");
  require(!model.opsets.empty(), "the model names no opset: it may be cut off");
  for (FunctionDef& function : model.functions) {
    function.opsets.insert(model.opsets.begin(), model.opsets.end());
  }
  for (const auto& [path, file] : storage.files) model.external_files.push_back(path);
  return model;
}

}  // namespace

Model read_model(std::span<const std::byte> bytes, std::shared_ptr<const void> owner,
                 const std::optional<std::filesystem::path>& folder) {
  require(!bytes.empty(), "this is not an ONNX model: it is empty");
  if (auto impostor = describe_impostor(bytes)) fail("this is not a model but {}", *impostor);
  Storage storage{std::move(owner), folder};
  try {
    return read_model(Message(reinterpret_cast<const char*>(bytes.data()), bytes.size()), storage);
  } catch (const protozero::exception& error) {
    // Writers put the IR version first.
    require(std::to_integer<uint32_t>(bytes[0]) == number(1), "this is not an ONNX model");
    require(!dynamic_cast<const protozero::end_of_buffer_exception*>(&error),
            "the model is cut off after {} bytes: its download may be incomplete", bytes.size());
    fail("the model is damaged: {}", error.what());
  }
}

}  // namespace braze::onnx
