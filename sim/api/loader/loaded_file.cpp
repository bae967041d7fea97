#include "sim/api/loader/loaded_file.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <unistd.h>

#include <cerrno>

namespace simtcheck::sim::loader {
namespace {

class SymbolTable {
 public:
  explicit SymbolTable(const LoadedFile& file) : descriptor_(open(file.path.c_str(), O_RDONLY | O_CLOEXEC)) {
    elf_version(EV_CURRENT);
    elf_ = elf_begin(descriptor_, ELF_C_READ_MMAP, nullptr);
    for (Elf_Scn* section = elf_nextscn(elf_, nullptr); section && !data_; section = elf_nextscn(elf_, section))
      if (gelf_getshdr(section, &header_) && header_.sh_type == SHT_SYMTAB) data_ = elf_getdata(section, nullptr);
  }
  SymbolTable(const SymbolTable&) = delete;
  ~SymbolTable() {
    elf_end(elf_);
    if (descriptor_ >= 0) close(descriptor_);
  }

  bool exists() const { return data_ != nullptr; }
  bool read(int index, GElf_Sym& symbol) const { return data_ && gelf_getsym(data_, index, &symbol); }
  const char* name(const GElf_Sym& symbol) const { return elf_strptr(elf_, header_.sh_link, symbol.st_name); }

 private:
  int descriptor_;
  Elf* elf_ = nullptr;
  GElf_Shdr header_{};
  Elf_Data* data_ = nullptr;
};

LoadedFile file_of(const link_map& map) {
  if (*map.l_name == '\0') return {"/proc/self/exe", program_invocation_name, map.l_addr, true};
  return {map.l_name, map.l_name, map.l_addr};
}

}  // namespace

LoadedFile file_at(const void* address) {
  Dl_info info;
  link_map* map = nullptr;
  return dladdr1(address, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) ? file_of(*map) : LoadedFile{};
}

LoadedFile executable() { return file_of(*_r_debug.r_map); }

bool has_symbol_table(const LoadedFile& file) { return SymbolTable(file).exists(); }

void for_each_function(const LoadedFile& file, const std::function<void(std::string_view, uintptr_t)>& visit) {
  const SymbolTable table(file);
  GElf_Sym symbol;
  for (int index = 0; table.read(index, symbol); ++index) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    if (const char* name = table.name(symbol)) visit(name, file.bias + symbol.st_value);
  }
}

}  // namespace simtcheck::sim::loader
