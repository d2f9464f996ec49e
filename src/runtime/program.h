// A compiled graph, as data: machine code, and the host's steps around it.
#pragma once

#include <variant>

#include "runtime/check.h"
#include "runtime/host_call.h"
#include "sym/shape.h"

namespace braze {

using BufferId = int;

/// A position in a routine's `sizes`.
using SizeId = int;

/// A buffer, read or written as a row-major tensor.
struct Operand {
  BufferId buffer;
  Type type;
};

/// What a kernel leaves at the start of its scratch memory when it meets a bad value.
struct Fault {
  static constexpr int64_t kNotFinite = -1;

  int64_t site;  ///< Of a bad index, counting from 1.
  int64_t index;
  int64_t extent;
};

/// Does one task. `arguments` holds the launch's buffers and then its sizes. `scratch` is as
/// the task `previous` left it, if that is not -1.
using KernelFunction = void (*)(const int64_t* arguments, int64_t task, std::byte* scratch,
                                int64_t previous);

struct Routine;

namespace step {

/// Works out the sizes that the symbols bound so far decide, and lays out an arena for `tenants`.
struct Plan {
  struct Tenant {
    BufferId buffer;
    int type;  ///< Its position in `types`.
    int first_step, last_step;
    int border;  ///< 0, or a number that is the same for equal buffers with equal borders.
  };

  SizeId first_size = 0, end_size = 0;
  std::vector<Type> types;      ///< Each comes once, since layers repeat them.
  std::vector<Tenant> tenants;  ///< In the order of their first steps.
  std::vector<SizeId> scratch;  ///< The bytes that each launch up to the next plan needs a thread.
};

struct Check {
  SizeCheck check;
  std::string source;
};

/// Gives a buffer an array of its own, which outlives the run.
struct Allocate {
  Operand operand;
};

/// Gives a buffer an array that starts with the corner `kept` of the routine's `input`: see
/// runtime/growth.h.
struct Extend {
  Operand operand;
  int input;
  Shape kept, room;
};

/// Lets go of a buffer's array.
struct Release {
  BufferId buffer;
};

struct Launch {
  int kernel;
  std::vector<BufferId> buffers;
  std::vector<BufferId> written;  ///< Those of them that it writes.
  std::vector<SizeId> sizes;
  SizeId tasks, flops, bytes;
  bool can_fault;

  /// Whether it writes constants to a part of its one buffer that nothing else writes. It need not
  /// run again while the buffer keeps its memory.
  bool draws_border;
  std::vector<std::string> fault_sites;  ///< The source node of each.
  std::string name;
  std::vector<std::string> sources;
};

/// Gives a symbol the value of an i64 scalar.
struct Bind {
  BufferId buffer;
  int symbol;
};

/// Runs a host function or regions, whose results may bind symbols.
struct Invoke {
  struct Call {
    std::string name;
    HostFunction function;
  };
  struct If {};
  struct While {
    int carried;
  };

  std::variant<Call, If, While> callee;
  std::vector<Routine> regions;
  std::vector<Operand> arguments, results;
  sym::Exprs binds;
  std::string source;
};

}  // namespace step

using Step = std::variant<step::Plan, step::Check, step::Allocate, step::Extend, step::Release,
                          step::Launch, step::Bind, step::Invoke>;

/// One graph or region.
struct Routine {
  int buffer_count = 0;
  std::vector<Operand> inputs, outputs;
  sym::Exprs binds;  ///< The symbols that the inputs' shapes give values to.
  std::vector<std::pair<BufferId, Array>> constants;
  sym::Exprs sizes;
  std::vector<Step> steps;
};

/// A relocatable ELF object. Kernel `i` is the function `kernel_name(i)` of one of them.
using ObjectCode = std::vector<std::byte>;
std::string kernel_name(int kernel);

struct Program {
  Routine main;
  int symbol_count = 0;
  int kernel_count = 0;
  std::vector<ObjectCode> objects;
};

/// The buffers that `step` reads or writes.
std::vector<BufferId> buffers_of(const Step& step);

/// For each step, whether it is a launch that none of the `wanted` outputs depends on.
std::vector<bool> idle_steps(const Routine& routine, const std::vector<bool>& wanted);

std::string to_string(const Routine& routine);

}  // namespace braze
