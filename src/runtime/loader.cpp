#include "runtime/loader.h"

#include <elf.h>
#include <sys/mman.h>

#include <array>
#include <cmath>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/memory.h"

namespace braze {
namespace {

#ifdef __x86_64__
constexpr int kMachine = EM_X86_64;
constexpr uint64_t kJumpToNextWord = 0x0000'0000'0002'25ff;  // jmp [rip + 2]
#else
constexpr int kMachine = EM_AARCH64;
constexpr uint64_t kJumpToNextWord = 0xd61f'0200'5800'0050;  // ldr x16, +8; br x16
#endif

/// Reaches a function that is too far away for a call instruction.
using Stub = std::array<uint64_t, 2>;

template <class... Operands>
uint64_t address_of(std::common_type_t<Operands...> (*function)(Operands...)) {
  return reinterpret_cast<uint64_t>(function);
}

uint64_t import(std::string_view name) {
  constexpr auto kUnary = address_of<double>;
  constexpr auto kBinary = address_of<double, double>;
  static const std::unordered_map<std::string_view, uint64_t> imports = {
      {"exp", kUnary(std::exp)},     {"expm1", kUnary(std::expm1)}, {"log", kUnary(std::log)},
      {"log1p", kUnary(std::log1p)}, {"tanh", kUnary(std::tanh)},   {"erf", kUnary(std::erf)},
      {"sin", kUnary(std::sin)},     {"cos", kUnary(std::cos)},     {"atan", kUnary(std::atan)},
      {"pow", kBinary(std::pow)},    {"fmod", kBinary(std::fmod)},
  };
  invariant(imports.contains(name), "a kernel calls {}", name);
  return imports.at(name);
}

/// Makes the instruction or word at `place` refer to `target`.
void relocate(uint32_t type, std::byte* place, int64_t target) {
  auto here = reinterpret_cast<int64_t>(place);
  auto set = [&](int64_t value, int first_bit, int bits) {
    uint32_t word = 0;
    uint32_t mask = ~0U >> (32 - bits) << first_bit;
    std::memcpy(&word, place, sizeof word);
    word = (word & ~mask) | (static_cast<uint32_t>(value) << first_bit & mask);
    std::memcpy(place, &word, sizeof word);
  };
  int64_t in_page = target & 0xfff;
  int64_t pages = (target >> 12) - (here >> 12);
  switch (type) {
    case R_X86_64_PC32:
    case R_X86_64_PLT32: return set(target - here, 0, 32);
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26: return set((target - here) >> 2, 0, 26);
    case R_AARCH64_ADR_PREL_PG_HI21: return set(pages, 29, 2), set(pages >> 2, 5, 19);
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC: return set(in_page, 10, 12);
    case R_AARCH64_LDST16_ABS_LO12_NC: return set(in_page >> 1, 10, 12);
    case R_AARCH64_LDST32_ABS_LO12_NC: return set(in_page >> 2, 10, 12);
    case R_AARCH64_LDST64_ABS_LO12_NC: return set(in_page >> 3, 10, 12);
    case R_AARCH64_LDST128_ABS_LO12_NC: return set(in_page >> 4, 10, 12);
    default: bug("a kernel has a relocation of type {}", type);
  }
}

using Exports = std::unordered_map<std::string, std::byte*>;

/// The image is the whole object, whose sections lie aligned already, followed by the stubs.
class Image {
 public:
  explicit Image(const ObjectCode& object)
      : stubs_(round_up(std::ssize(object), sizeof(Stub))),
        bytes_(stubs_ + kMostStubs * sizeof(Stub)),
        memory_(allocate_pages(static_cast<int64_t>(bytes_))) {
    std::ranges::copy(object, memory_.get());
    const auto& header = *at<Elf64_Ehdr>(0);
    require(header.e_machine == kMachine, "this CPU cannot run code made for another architecture");
    sections_ = {at<Elf64_Shdr>(header.e_shoff), header.e_shnum};
  }

  std::shared_ptr<std::byte> link(Exports& exports) {
    std::vector<std::byte*> addresses;
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type == SHT_SYMTAB) addresses = resolve(section, exports);
    }
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type != SHT_RELA) continue;
      for (const Elf64_Rela& entry : entries<Elf64_Rela>(section)) {
        relocate(ELF64_R_TYPE(entry.r_info),
                 at<std::byte>(sections_[section.sh_info].sh_offset + entry.r_offset),
                 reinterpret_cast<int64_t>(addresses[ELF64_R_SYM(entry.r_info)]) + entry.r_addend);
      }
    }
    __builtin___clear_cache(at<char>(0), at<char>(bytes_));
    require(mprotect(memory_.get(), bytes_, PROT_READ | PROT_EXEC) == 0,
            "cannot make generated code executable: {}", std::strerror(errno));
    return memory_;
  }

 private:
  static constexpr size_t kMostStubs = 32;

  template <class T>
  T* at(size_t offset) const {
    return reinterpret_cast<T*>(memory_.get() + offset);
  }

  template <class T>
  std::span<const T> entries(const Elf64_Shdr& section) const {
    return {at<T>(section.sh_offset), section.sh_size / sizeof(T)};
  }

  std::vector<std::byte*> resolve(const Elf64_Shdr& table, Exports& exports) {
    std::vector<std::byte*> addresses;
    for (const Elf64_Sym& symbol : entries<Elf64_Sym>(table)) {
      std::string_view name = at<char>(sections_[table.sh_link].sh_offset + symbol.st_name);
      size_t offset = 0;
      if (symbol.st_shndx == SHN_UNDEF && !name.empty()) {
        offset = std::exchange(stubs_, stubs_ + sizeof(Stub));
        *at<Stub>(offset) = {kJumpToNextWord, import(name)};
      } else if (symbol.st_shndx < sections_.size()) {
        offset = sections_[symbol.st_shndx].sh_offset + symbol.st_value;
      }
      addresses.push_back(at<std::byte>(offset));
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) exports.emplace(name, addresses.back());
    }
    return addresses;
  }

  size_t stubs_;
  size_t bytes_;
  std::shared_ptr<std::byte> memory_;
  std::span<const Elf64_Shdr> sections_;
};

}  // namespace

LoadedCode load(const std::vector<ObjectCode>& objects, int kernel_count) {
  LoadedCode code;
  Exports exports;
  for (const ObjectCode& object : objects) code.memory.push_back(Image(object).link(exports));
  for (int kernel = 0; kernel < kernel_count; ++kernel) {
    code.kernels.push_back(reinterpret_cast<KernelFunction>(exports.at(kernel_name(kernel))));
  }
  return code;
}

}  // namespace braze
