#include "builders/partial/symbols.h"

#include <cxxabi.h>

#include <memory>

#include "bisect/base/process.h"

namespace bisect {

std::map<std::string, ObjectSymbols> read_symbols(const fs::path& folder, const Words& objects) {
  std::map<std::string, ObjectSymbols> all;
  for (const auto& object : objects) all[object] = {};
  if (objects.empty()) return all;
  ObjectSymbols* symbols = nullptr;
  const auto read_line = [&](std::string_view line) {
    const std::string_view title = "Symbols from ";
    if (line.starts_with(title))
      symbols = &all[std::string(line.substr(title.size(), line.size() - title.size() - 1))];
    const Words fields = split(line, '|');  // name, value, class, type
    if (symbols == nullptr || fields.size() < 4) return;
    const std::string name(trim(fields[0]));
    const std::string_view kind = trim(fields[2]);
    if (kind == "U") {
      (trim(fields[3]) == "TLS" ? symbols->needed_per_thread : symbols->needed).push_back(name);
    } else if (kind != "w" && kind != "v") {
      symbols->defined.insert(name);
    }
  };
  Words argv{"nm", "--format=sysv", "--extern-only", "--no-sort", "--"};
  append(argv, objects);
  run_process({.argv = argv, .folder = folder, .environment = {{"LC_ALL", "C"}}, .on_line = read_line});
  return all;
}

std::string demangled(const std::string& symbol) {
  // Other names would be taken for types, such as "i" for int.
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

}  // namespace bisect
