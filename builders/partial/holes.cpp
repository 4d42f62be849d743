#include "builders/partial/holes.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <map>

#include "bisect/base/host.h"
#include "builders/partial/symbols.h"

namespace bisect {

const std::map<std::string, std::string>& hole_files();

namespace {

// An index into a table must land in the table's own hole. None of this is memory that is ever used.
constexpr size_t bytes_for_function = 16;
constexpr size_t bytes_for_data = 64 << 10;

std::string weak_label(const std::string& symbol) { return fmt::format(".weak \"{0}\"\n\"{0}\":\n", symbol); }

std::string own_label(std::string_view name) { return fmt::format(".globl {0}\n.hidden {0}\n{0}:\n", name); }

}  // namespace

HoleList::HoleList(fs::path stem, fs::path report, Registrations registrations)
    : stem_(std::move(stem)), report_(std::move(report)), registrations_(std::move(registrations)) {
  const fs::path list = stem_.string() + ".txt";
  for (const auto& symbol : split(is_file(list) ? read_file(list) : "", '\n')) add(symbol);
}

std::vector<std::pair<std::string, size_t>> HoleList::layout(Words& skipped) const {
  const RE2 registration(registrations_.pattern);
  std::vector<std::pair<std::string, size_t>> holes;
  for (const auto& symbol : symbols_) {
    if (RE2::FullMatch(symbol, registration)) {
      skipped.push_back(symbol);
    } else {
      const bool is_function = !symbol.starts_with("_ZT") && contains(demangled(symbol), "(");
      holes.emplace_back(symbol, is_function ? bytes_for_function : bytes_for_data);
    }
  }
  return holes;
}

void HoleList::save() const {
  Words skipped;
  std::string text = fmt::format(".bss\n.balign 16\n.skip {}\n{}", bytes_for_data, own_label("bisect_holes"));
  for (const auto& [symbol, bytes] : layout(skipped))
    text += fmt::format("{}.skip {}\n", weak_label(symbol), bytes);
  text += fmt::format("{}.skip {}\n.text\n.balign 4\n", own_label("bisect_holes_end"), bytes_for_data);
  for (const auto& symbol : skipped) text += weak_label(symbol) + "ret\n";
  const std::string path = report_.string();
  text += fmt::format(".section .rodata\n{}.byte {}, 0\n", own_label("bisect_holes_report"),
                      fmt::join(std::vector<int>(path.begin(), path.end()), ", "));
  write_if_changed(stem_.string() + ".s", text + ".section .note.GNU-stack,\"\",%progbits\n");
  write_if_changed(stem_.string() + ".txt", fmt::format("{}\n", fmt::join(symbols_, "\n")));
}

std::set<std::string> HoleList::take_reached() const {
  std::set<std::string> reached;
  if (!is_file(report_)) return reached;
  Words skipped;
  const auto holes = layout(skipped);
  for (const auto& line : split(read_file(report_), '\n')) {
    size_t offset = std::strtoull(line.c_str(), nullptr, 10);
    auto hole = holes.begin();
    for (; hole != holes.end() && offset >= hole->second; ++hole) offset -= hole->second;
    if (hole != holes.end()) reached.insert(hole->first);
  }
  fs::remove(report_);
  return reached;
}

// The assembly is for ELF, and its one instruction is `ret`.
bool can_make_holes() {
  return host_uses_elf() && has(Words{"x86_64", "aarch64"}, host_architecture()) && find_program("nm");
}

const std::string& holes_runtime() { return hole_files().at("holes.c"); }

Words runtime_compile_flags(const Registrations& registrations) {
  Words flags{"-O2", "-w", "-fno-lto", "-fno-sanitize=all"};
  if (!registrations.lookup.empty()) flags.push_back("-DBISECT_LOOKUP=\"" + registrations.lookup + "\"");
  return flags;
}

Words runtime_link_flags(const Registrations& registrations) {
  Words flags{"-w", "-Wl,--no-demangle"};
  if (!registrations.lookup.empty()) flags.push_back("-Wl,--wrap=" + registrations.lookup);
  return flags;
}

}  // namespace bisect
