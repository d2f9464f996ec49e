// Protocol buffer fields over protozero. A field of an unexpected wire type is skipped, as an
// unknown one is.
#pragma once

#include <protozero/pbf_reader.hpp>
#include <string>
#include <vector>

namespace braze::onnx::wire {

using Message = protozero::pbf_reader;
using enum protozero::pbf_wire_type;

// The cases of a switch over `Message::tag_and_type`.
constexpr uint32_t number(uint32_t field) { return protozero::tag_and_type(field, varint); }
constexpr uint32_t real32(uint32_t field) { return protozero::tag_and_type(field, fixed32); }
constexpr uint32_t real64(uint32_t field) { return protozero::tag_and_type(field, fixed64); }
constexpr uint32_t bytes(uint32_t field) {
  return protozero::tag_and_type(field, length_delimited);
}

/// Appends a repeated integer field, packed or not.
inline void append(Message& message, std::vector<int64_t>& values) {
  if (message.wire_type() == varint) return values.push_back(message.get_int64());
  for (int64_t value : message.get_packed_int64()) values.push_back(value);
}

/// Reads a message that is a key and a value.
inline std::pair<std::string, std::string> read_entry(Message message) {
  std::pair<std::string, std::string> entry;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(1): entry.first = message.get_string(); break;
      case bytes(2): entry.second = message.get_string(); break;
      default: message.skip();
    }
  }
  return entry;
}

}  // namespace braze::onnx::wire
