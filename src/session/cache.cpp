#include "session/cache.h"

#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "session/digest.h"

/// The linker's name for the start of this library.
extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT(bugprone-reserved-identifier)

namespace braze::cache {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kMostBytes = 256 << 20;
constexpr std::string_view kExtension = ".code";

/// Its entries are run, so it must be one that nobody else can write to.
std::optional<fs::path> folder() {
  auto variable = [](const char* name) {
    return fs::path(std::getenv(name) ? std::getenv(name) : "");
  };
  fs::path path = variable("BRAZE_CACHE");
  if (!std::getenv("BRAZE_CACHE")) {
    fs::path shared = variable("XDG_CACHE_HOME");
    path = (shared.empty() ? variable("HOME") / ".cache" : shared) / "braze";
    if (path.is_relative()) return {};
  }
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  mkdir(path.c_str(), S_IRWXU);
  struct stat found{};
  bool is_private = stat(path.c_str(), &found) == 0 && found.st_uid == geteuid() &&
                    (found.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  return is_private ? std::optional(path) : std::nullopt;
}

/// The library's notes hold its build ID.
std::string name_of(std::string_view key) {
  const auto* image = reinterpret_cast<const std::byte*>(&__ehdr_start);
  Digest digest;
  for (const auto& segment :
       std::span(reinterpret_cast<const ElfW(Phdr)*>(image + __ehdr_start.e_phoff),
                 __ehdr_start.e_phnum)) {
    if (segment.p_type == PT_NOTE) digest.add(std::span(image + segment.p_vaddr, segment.p_memsz));
  }
  return digest.add(key).text().append(kExtension);
}

std::string checksum(std::string_view key, std::string_view contents) {
  return Digest().add(key).add(contents).text();
}

void trim(const fs::path& place) {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::directory_entry>> entries;
  for (const auto& entry : fs::directory_iterator(place, ignored)) {
    if (entry.path().extension() == kExtension)
      entries.emplace_back(entry.last_write_time(ignored), entry);
  }
  std::ranges::sort(entries, std::greater());
  uintmax_t bytes = 0;
  for (const auto& [time, entry] : entries) {
    uintmax_t size = entry.file_size(ignored);
    if (!ignored && (bytes += size) > kMostBytes) fs::remove(entry, ignored);
  }
}

}  // namespace

std::optional<std::string> find(std::string_view key) {
  std::optional<fs::path> place = folder();
  if (!place) return {};
  fs::path path = *place / name_of(key);
  std::ifstream file(path, std::ios::binary);
  std::string expected;
  std::getline(file, expected);
  std::string contents = (std::ostringstream() << file.rdbuf()).str();
  if (expected != checksum(key, contents)) return {};
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return contents;
}

void store(std::string_view key, std::string_view contents) {
  std::optional<fs::path> place = folder();
  if (!place || contents.size() > kMostBytes / 4) return;
  // A draft that a kill leaves behind is trimmed in its turn.
  fs::path draft = *place / fmt::format("draft-{}{}", gettid(), kExtension);
  std::ofstream file(draft, std::ios::binary);
  file << checksum(key, contents) << '\n' << contents << std::flush;
  std::error_code ignored;
  if (file) fs::rename(draft, *place / name_of(key), ignored);
  fs::remove(draft, ignored);
  trim(*place);
}

}  // namespace braze::cache
