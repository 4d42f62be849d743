#include "recipes/draft/markdown.h"

#include <re2/re2.h>

#include <map>
#include <utility>

namespace bisect {

BugReport read_report_text(const std::string& markdown) {
  static const RE2 opening(R"(((?: {0,3}> ?)*)( *)(`{3,}|~{3,})\s*([^`\s]*)[^`]*)", RE2::Latin1);
  BugReport report{.passages = {{}}};
  std::string fence;
  std::string prefix;
  std::string prose;
  for (auto line : lines_of(markdown)) {
    std::string quote;
    std::string indent;
    std::string language;
    if (fence.empty() && RE2::FullMatch(line, opening, &quote, &indent, &fence, &language)) {
      prefix = quote + indent;
      report.passages.push_back({"", true, lower_case(language), std::exchange(prose, "")});
      continue;
    }
    if (fence.empty()) {
      if (!trim(line).empty()) prose = line;
      for (const std::string_view heading : {"# ", "Summary: "}) {
        if (report.title.empty() && trim(line).starts_with(heading))
          report.title = trim(trim(line).substr(heading.size()));
      }
    } else {
      line.remove_prefix(std::mismatch(prefix.begin(), prefix.end(), line.begin(), line.end()).first -
                         prefix.begin());
      if (trim(line).starts_with(fence) && trim(line).find_first_not_of(fence[0]) == std::string_view::npos) {
        fence.clear();
        report.passages.emplace_back();
        continue;
      }
    }
    report.passages.back().text.append(line) += '\n';
  }
  return report;
}

std::string source_suffix(const Passage& block) {
  static const RE2 output(
      R"((?m)^(Stack dump:|PLEASE submit|\s*#\d+ 0x|0\.\s+Program arguments|LLVM ERROR|(\[\d+\] )?[$%] [\w./]|)"
      R"(\S+:\d+:\d+: (fatal |internal compiler )?(error|warning): )|Assertion .* failed)",
      RE2::Latin1);
  static const RE2 machine_ir(R"((?m)^body:\s+\|)", RE2::Latin1);
  static const RE2 ir(R"((?m)^\s*(define [^\n]*@|target (triple|datalayout) =))", RE2::Latin1);
  static const RE2 c_like(R"((?m)^\s*#(include|pragma)|\)\s*\{|[;}]\s*$)", RE2::Latin1);
  static const RE2 cpp(
      R"(::|\b(template|namespace|class|constexpr|operator|using|auto|virtual)\b|#include <\w+>)",
      RE2::Latin1);
  static const std::map<std::string, std::string> suffixes{
      {"llvm", ".ll"},   {"ll", ".ll"},   {"cpp", ".cpp"}, {"c++", ".cpp"},    {"cxx", ".cpp"},
      {"cc", ".cpp"},    {"cuda", ".cu"}, {"hip", ".hip"}, {"opencl", ".cl"},  {"mlir", ".mlir"},
      {"hlsl", ".hlsl"}, {"objc", ".m"},  {"asm", ".s"},   {"assembly", ".s"}, {"fortran", ".f90"}};
  if (RE2::PartialMatch(block.text, output)) return "";
  if (RE2::PartialMatch(block.text, machine_ir)) return ".mir";
  if (RE2::PartialMatch(block.text, ir)) return ".ll";
  if (RE2::PartialMatch(block.text, R"((?m)^(#|//|@|;) RUN:.*llvm-mc)")) return ".s";
  if (suffixes.contains(block.language)) return suffixes.at(block.language);
  if (block.language != "c" &&
      !(has(Words{"", "text", "txt"}, block.language) && RE2::PartialMatch(block.text, c_like)))
    return "";
  if (block.language != "c" && RE2::PartialMatch(block.text, R"(\bbool\b)") &&
      !contains(block.text, "stdbool"))
    return ".cpp";
  return RE2::PartialMatch(block.text, cpp) && (block.language != "c" || contains(block.text, "::")) ? ".cpp"
                                                                                                     : ".c";
}

std::vector<Passage> source_in_prose(const std::string& prose) {
  static const RE2 begins(
      R"(\s*(#\s*(include|define|pragma|if)\w*\b.*|(template|struct|class|union|enum|namespace|using|typedef|static|)"
      R"(extern|inline|const\w*|volatile|auto|void|bool|char|short|int|long|unsigned|signed|float|double|_\w+))"
      R"((\s*|\b.*[;{},)>]\s*(/[/*].*)?|\s+\w+\s*)))",
      RE2::Latin1);
  static const RE2 goes_on(R"(\s*(|#.*|/[/*].*|.*[;{},)>]\s*(/[/*].*)?))", RE2::Latin1);
  static const RE2 ends(R"(\s*#.*|.*[;}]\s*(/[/*].*)?)", RE2::Latin1);
  static const RE2 message(R"(^\s*[$%] |^\S+:\d+:|^\S+: In |^\s*\d* \| )", RE2::Latin1);
  std::vector<Passage> found;
  std::string pending;
  std::string lead_in;
  bool is_open = false;
  std::ptrdiff_t depth = 0;
  for (const auto line : lines_of(prose)) {
    const bool can_begin = RE2::FullMatch(line, begins);
    is_open &= !RE2::PartialMatch(line, message) && (depth > 0 || can_begin || RE2::FullMatch(line, goes_on));
    if (!is_open && can_begin) {
      found.push_back({.is_fenced = true, .lead_in = lead_in});
      std::tie(pending, depth, is_open) = std::tuple("", 0, true);
    }
    if (!trim(line).empty()) lead_in = line;
    if (!is_open) continue;
    pending.append(line) += '\n';
    depth += std::count(line.begin(), line.end(), '{') - std::count(line.begin(), line.end(), '}');
    if (depth <= 0 && RE2::FullMatch(line, ends)) found.back().text += std::exchange(pending, "");
  }
  std::erase_if(found, [](const Passage& passage) { return passage.text.empty(); });
  return found;
}

}  // namespace bisect
