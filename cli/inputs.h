#pragma once

#include "commands.h"

namespace braze::cli {

/// The inputs that the command line gives as files.
std::vector<Feed> read_feeds(const Session& session, const Arguments& arguments);

/// Those, and made-up ones for the rest.
std::vector<Feed> all_feeds(const Session& session, const Arguments& arguments);

}  // namespace braze::cli
