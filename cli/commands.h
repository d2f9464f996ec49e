// The subcommands. Each prints its report, and returns the exit status.
#pragma once

#include "braze/inspect.h"

namespace braze::cli {

struct Arguments {
  std::string model;
  SessionOptions session;
  std::vector<std::string> files, shapes, fills;  ///< Each is NAME=VALUE.
  std::vector<std::string> outputs;
  std::string folder;
  bool sample = false;
  double seconds = 1;
  size_t top = 0;
  std::string pass;
  double tolerance = 1e-4;
};

int run(const Arguments& arguments);
int bench(const Arguments& arguments);
int explain(const Arguments& arguments);
int check(const Arguments& arguments);
int verify(const Arguments& arguments);
int operators(const Arguments& arguments);

}  // namespace braze::cli
