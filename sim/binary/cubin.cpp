// The section .nv.info is a list of attributes, which `cuobjdump -elf` names.
#include "sim/binary/cubin.h"

#include <gelf.h>

#include <cstring>
#include <memory>
#include <string_view>

namespace simtcheck::sim::binary {
namespace {

struct Attribute {
  uint8_t format;
  uint8_t name;
  uint16_t size;  // Of the bytes that follow, in the one format that has any.
};
constexpr uint8_t kSizedFormat = 4;

struct RegisterCount {
  uint32_t symbol;
  uint32_t registers;
};
constexpr uint8_t kRegisterCount = 0x2f;  // EIATTR_REGCOUNT

Elf_Scn* find_section(Elf* elf, std::string_view name, GElf_Shdr& header) {
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return nullptr;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    const char* own = gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf, names, header.sh_name) : nullptr;
    if (own != nullptr && own == name) return section;
  }
  return nullptr;
}

}  // namespace

std::map<std::string, uint32_t> register_counts(std::string cubin) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(cubin.data(), cubin.size()), elf_end);
  GElf_Shdr header;
  const Elf_Data* info = elf_rawdata(find_section(elf.get(), ".nv.info", header), nullptr);
  Elf_Data* symbols = elf_getdata(find_section(elf.get(), ".symtab", header), nullptr);
  if (info == nullptr || info->d_buf == nullptr || symbols == nullptr) return {};

  std::map<std::string, uint32_t> counts;
  const auto* bytes = static_cast<const char*>(info->d_buf);
  Attribute attribute{};
  for (size_t at = 0; at + sizeof attribute + sizeof(RegisterCount) <= info->d_size;
       at += sizeof attribute + (attribute.format == kSizedFormat ? attribute.size : 0)) {
    std::memcpy(&attribute, bytes + at, sizeof attribute);
    if (attribute.name != kRegisterCount) continue;
    RegisterCount count{};
    std::memcpy(&count, bytes + at + sizeof attribute, sizeof count);
    GElf_Sym symbol;
    if (gelf_getsym(symbols, static_cast<int>(count.symbol), &symbol) == nullptr) continue;
    if (const char* name = elf_strptr(elf.get(), header.sh_link, symbol.st_name)) counts[name] = count.registers;
  }
  return counts;
}

}  // namespace simtcheck::sim::binary
