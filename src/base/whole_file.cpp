#include "base/whole_file.h"

#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "base/error.h"

namespace braze {

namespace fs = std::filesystem;

void write_whole_file(const fs::path& path, std::span<const std::span<const std::byte>> pieces) {
  std::error_code ignored;
  fs::path target = fs::is_symlink(path, ignored) ? fs::weakly_canonical(path) : path;
  fs::path draft = target.parent_path() / fmt::format(".braze-draft-{}", gettid());
  std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(draft.c_str(), "wbe"), std::fclose);
  bool is_written = file != nullptr;
  if (is_written && fs::exists(target, ignored))
    fs::permissions(draft, fs::status(target).permissions(), ignored);
  for (std::span<const std::byte> piece : pieces)
    is_written = is_written &&
                 (piece.empty() || std::fwrite(piece.data(), piece.size(), 1, file.get()) == 1);
  if (is_written && std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
      std::rename(draft.c_str(), target.c_str()) == 0) {
    return;
  }
  std::string cause = std::strerror(errno);
  fs::remove(draft, ignored);
  fail("cannot write {}: {}", path.string(), cause);
}

}  // namespace braze
