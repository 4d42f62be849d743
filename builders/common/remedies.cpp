#include "builders/common/remedies.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

namespace bisect {
namespace {

std::string flags_for(const std::string& variable, const Remedies& remedies) {
  Words flags;
  for (const auto& remedy : remedies) {
    if (remedy.starts_with(variable + "=")) flags.push_back(remedy.substr(variable.size() + 1));
  }
  // In a file of C++98, libstdc++ would refuse a newer header. With this it leaves that header empty.
  if (std::any_of(flags.begin(), flags.end(), [](auto& flag) { return flag.starts_with("-include "); }))
    flags.emplace_back("-D_CXX0X_WARNING_H");
  return fmt::format("{}", fmt::join(flags, " "));
}

// Clang does not say which header it is, and GCC says so only for some.
std::string header_of(const std::string& name) {
  static const std::map<std::string, std::string> names{
      {"algorithm",
       "(stable_)?sort|(find|copy|remove|count)(_if)?|(all|any|none)_of|(min|max)(_element)?|reverse|"
       "transform|fill|(lower|upper)_bound|unique"},
      {"memory", "(unique|shared|weak)_ptr|make_(unique|shared)"},
      {"functional", "function|bind|c?ref"},
      {"iterator", "(back_)?inserter"},
      {"numeric", "accumulate|iota"},
      {"stdexcept", "(runtime|logic)_error|out_of_range|invalid_argument"},
      {"utility", "exchange"}};
  if (has(Words{"array", "atomic", "mutex", "optional", "string", "thread", "tuple", "vector"}, name))
    return name;
  for (const auto& [header, pattern] : names) {
    if (RE2::FullMatch(name, pattern)) return header;
  }
  return "";
}

// Newer standard libraries include fewer of their own headers on the side.
std::string header_left_out(const Unbuildable& failure) {
  static const RE2 integer(
      R"((?:unknown type name|undeclared identifier|no (?:type|member) named) '(?:u?int\w+_t|U?INT\w+_(?:MAX|MIN|C))'|)"
      R"('(?:u?int\w+_t|U?INT\w+_(?:MAX|MIN|C))' (?:in namespace 'std' )?(?:does not name|was not declared|has not been|is not a member))");
  static const RE2 from_std(R"('(\w+)'(?: in namespace 'std'| is not a member of 'std'))");
  // GCC may first stumble over what follows an unknown type, but its notes name the header.
  static const RE2 named(R"(is defined in header '<(\w+)>')", RE2::Latin1);
  if (RE2::PartialMatch(failure.first_error, integer)) return "cstdint";
  if (std::string name; RE2::PartialMatch(failure.first_error, from_std, &name) && !header_of(name).empty())
    return header_of(name);
  if (contains(failure.first_error, "'numeric_limits'")) return "limits";
  std::string header;
  RE2::PartialMatch(failure.whole_error, named, &header);
  return header.empty() && contains(failure.log, "is defined in header '<cstdint>'") ? "cstdint" : header;
}

}  // namespace

Remedies remedies_for(const Unbuildable& failure) {
  static const RE2 c_compile(R"((?m)^FAILED: .*\.c\.o(bj)?\s*$)", RE2::Latin1);
  static const RE2 warning_by_default(R"(\[(-W[\w+-]+)\]$)", RE2::Latin1);
  static const RE2 common_symbol(R"(multiple definition of|duplicate symbol)", RE2::Latin1);
  static const RE2 c23(
      R"('(bool|true|false)' (cannot be defined|is a keyword)|cannot use keyword '(true|false)'|)"
      R"(with '-std=c23' onwards|expected 0, have \d|\(\*\)\(void\)')",
      RE2::Latin1);
  const std::string& error = failure.first_error;
  const bool is_c = RE2::PartialMatch(failure.log, c_compile);
  // Make does not say which compiler failed, and GCC has compiled many a .c file as C++.
  const bool is_make = !contains(failure.log, "FAILED: ");
  const bool may_be_c = is_c || (is_make && contains(failure.whole_error, ".c:"));
  if (contains(error, "[-Werror")) return {"CFLAGS=-w", "CXXFLAGS=-w"};
  if (error.ends_with("[-fpermissive]")) return {"CXXFLAGS=-fpermissive"};
  if (may_be_c && RE2::PartialMatch(failure.whole_error, c23)) return {"CFLAGS=-std=gnu17"};
  if (std::string name; RE2::PartialMatch(error, warning_by_default, &name)) {
    Remedies remedies;
    if (may_be_c) remedies.insert("CFLAGS=-Wno-error=" + name.substr(2));
    if (!is_c) remedies.insert("CXXFLAGS=-Wno-error=" + name.substr(2));
    return remedies;
  }
  if (RE2::PartialMatch(error, common_symbol) && (is_make || contains(failure.whole_error, ".c.o")))
    return {"CFLAGS=-fcommon"};
  const std::string header = is_c ? "" : header_left_out(failure);
  return header.empty() ? Remedies{} : Remedies{"CXXFLAGS=-include " + header};
}

std::string with_remedies(const std::string& compiler, const std::string& variable,
                          const Remedies& remedies) {
  const std::string flags = flags_for(variable, remedies);
  return flags.empty() ? compiler : compiler + " " + flags;
}

std::string remedies_line(const Remedies& remedies) {
  std::string line;
  for (const auto& [name, variable, usual] : {std::tuple("CC", "CFLAGS", "cc"), {"CXX", "CXXFLAGS", "c++"}}) {
    if (const std::string flags = flags_for(variable, remedies); !flags.empty())
      line += fmt::format(R"( {0}="${{{0}:-{1}}} {2}")", name, usual, flags);
  }
  return line.empty() ? "" : "export" + line;
}

}  // namespace bisect
