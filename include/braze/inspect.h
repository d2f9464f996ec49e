// Looking into a model: what it needs, how long it takes and why, and whether the code is right.
#pragma once

#include <map>

#include "braze/session.h"

#pragma GCC visibility push(default)
namespace braze {

/// What is known of the inputs to make up, by their names.
struct InputHints {
  std::map<std::string, Extents> shapes;
  std::map<std::string, std::vector<double>> elements;  ///< Repeated until they fill the input.
};

/// `feeds`, and a made-up tensor for each other input that a run needs.
///
/// A named size is as in the feeds and the hints, and any other open size is 1. Floats are random
/// in [0, 1). Integers are 1, a valid index, length and mask, but token types are 0.
std::vector<Feed> complete_feeds(const Session& session, std::vector<Feed> feeds,
                                 const InputHints& hints = {});

/// The times of single runs, in seconds.
struct Timing {
  int64_t runs = 0;
  double fastest = 0;
  double median = 0;
  double slow = 0;  ///< Nine runs in ten were no slower.
};

/// Runs once to warm up, then for about `seconds`.
Timing time_runs(const Session& session, const std::vector<Feed>& feeds, double seconds);

struct Profile {
  std::vector<KernelTime> kernels;  ///< Each with its median time over the runs.
  std::string cpu;
  int threads = 0;
  double peak_flops = 0;  ///< What those threads can do in a second, as measured now.
  double peak_bytes = 0;
};

Profile profile_runs(const Session& session, const std::vector<Feed>& feeds, double seconds);

/// The compiler's passes in order.
std::vector<std::string> compiler_passes();

/// The IR after the pass named `pass`. The feeds matter only where they decide a rank or an axis.
std::string ir_after(const Session& session, std::vector<Feed> feeds, std::string_view pass);

/// A value on which compiled code and the reference evaluator disagree.
struct Mismatch {
  std::string node;
  std::string op;
  std::string value;
  std::string difference;
};

/// Nothing if every output is within `tolerance` of the reference evaluator's, as a relative L2
/// error. Otherwise the first node with a result that is not.
std::optional<Mismatch> verify(const Session& session, std::vector<Feed> feeds, double tolerance);

/// The operators that the model uses and Braze lacks. It compiles nothing.
std::vector<std::string> missing_operators(const std::filesystem::path& model);

/// Each operator that Braze has, and the first opset that it is imported for.
std::map<std::string, int> operators();

/// Its dtype, shape and first few elements, on one line.
std::string summary(const Value& value);

}  // namespace braze
#pragma GCC visibility pop
