#include "recipes/draft/sources.h"

#include <re2/re2.h>

#include <map>

#include "bisect/base/text.h"

namespace bisect {
namespace {

std::string last_line_of(std::string_view text) {
  const std::string_view trimmed = trim(text);
  return std::string(trimmed.substr(trimmed.rfind('\n') + 1));
}

// The first stretch of C, C++ or LLVM IR. Its text is empty if there is none.
ShownSource source_in_plain_text(const std::string& text) {
  static const RE2 start(
      R"((?m)^(?:#\s*(?:include|define|pragma|if)|/[/*]|target \w+ = |(?:define|declare) .*@|\w+(?:, *\w+)*;|)"
      R"((?:template|struct|class|union|enum|namespace|using|typedef|static|extern|const\w*|volatile|auto|void|bool|)"
      R"(char|short|int|long|unsigned|signed|float|double|_\w+|\w+_t)\b(?:.*[;{},()>=]|(?: [\w*]+){0,3})$))",
      RE2::Latin1);
  re2::StringPiece found;
  if (!start.Match(text, 0, text.size(), RE2::UNANCHORED, &found, 1)) return {};
  const auto at = size_t(found.data() - text.data());
  const std::string source = up_to_end_of_source(text.substr(at));
  return {source, source_suffix({source}), last_line_of(text.substr(0, at))};
}

}  // namespace

std::vector<ShownSource> sources_in(const std::vector<Passage>& report) {
  std::vector<ShownSource> blocks;
  std::vector<ShownSource> others;
  for (size_t i = 0; i < report.size(); ++i) {
    const std::string suffix = report[i].is_fenced ? source_suffix(report[i]) : "";
    if (!suffix.empty()) {
      blocks.push_back({report[i].text, suffix, last_line_of(report[i - 1].text)});
    } else if (const ShownSource source = source_in_plain_text(report[i].text); !source.suffix.empty()) {
      others.push_back(source);
    }
  }
  return blocks.empty() ? others : blocks;
}

// Labels are often wrong, so the text itself counts first.
std::string source_suffix(const Passage& block) {
  struct Look {
    const char* suffix;
    RE2 pattern;
  };
  static const Look looks[]{
      {"",
       {R"((?m)^(Stack dump:|PLEASE submit|\s*#\d+ 0x|0\.\s+Program arguments|LLVM ERROR|(\[\d+\] |\w+@\S+ ?)?[$%] [\w./]|)"
        R"(\S+:\d+:\d+: (fatal |internal compiler )?(error|warning): |(fatal )?error: | *\d+ \| |([^/\n]|/[^/*\n])*Assertion .* failed))",
        RE2::Latin1}},
      {".mir", {R"((?m)^body:\s+\|)", RE2::Latin1}},
      {".mlir", {R"((?m)^\s*(module( @\w+| attributes .*)? \{|(func|gpu|llvm)\.func ))", RE2::Latin1}},
      {".ll", {R"((?m)^\s*(define [^\n]*@|target (triple|datalayout) =))", RE2::Latin1}},
      {".s", {R"((?m)^(#|//|@|;) RUN:.*llvm-mc|^\s*\.(section|text|globa?l)\b[^:;]*?$)", RE2::Latin1}},
      {".f90", {R"((?im)^\s*end *(program|subroutine|module|function)\b[ \w]*$)", RE2::Latin1}},
      {".lds", {R"((?m)^\s*(SECTIONS|MEMORY|PHDRS)\s*\{)", RE2::Latin1}}};
  static const std::map<std::string, std::string> labels{
      {"llvm", ".ll"},    {"ll", ".ll"},       {"cpp", ".cpp"},       {"c++", ".cpp"}, {"cxx", ".cpp"},
      {"cc", ".cpp"},     {"cu", ".cu"},       {"cuda", ".cu"},       {"hip", ".hip"}, {"opencl", ".cl"},
      {"mlir", ".mlir"},  {"hlsl", ".hlsl"},   {"objective-c", ".m"}, {"objc", ".m"},  {"asm", ".s"},
      {"assembly", ".s"}, {"fortran", ".f90"}, {"f90", ".f90"}};
  static const RE2 c_like(R"((?m)^\s*#(include|pragma)|\)\s*\{|[;}]\s*$)", RE2::Latin1);
  static const RE2 cpp(
      R"(\w::\w|#include ?<\w+>|extern "C"|(?m:^\s*(template *<|(namespace|class|using|constexpr|auto) )))",
      RE2::Latin1);
  for (const Look& look : looks) {
    if (RE2::PartialMatch(block.text, look.pattern)) return look.suffix;
  }
  if (labels.contains(block.language)) return labels.at(block.language);
  const bool is_unlabelled = has(Words{"", "text", "txt"}, block.language);
  if (block.language != "c" && !(is_unlabelled && RE2::PartialMatch(block.text, c_like))) return "";
  return RE2::PartialMatch(block.text, cpp) ? ".cpp" : ".c";
}

std::string up_to_end_of_source(std::string_view text) {
  static const RE2 other_text(R"(^([A-Z][a-z']+,? [a-z]+\b[^;{}]*$|[$%>] |\S+:\d+:|\S+: In |[-=]{4,}))",
                              RE2::Latin1);
  static const RE2 can_end(R"(#\w.*|.*[;}]\s*(/[/*].*)?|(declare|[@%!]\S+ =) .*)", RE2::Latin1);
  std::string source;
  size_t end = 0;
  for (const auto line : lines_of(text)) {
    if (RE2::PartialMatch(line, other_text)) break;
    source.append(line) += '\n';
    if (RE2::FullMatch(line, can_end)) end = source.size();
  }
  return source.substr(0, end);
}

bool is_named(const ShownSource& source, const std::string& name) {
  const std::string first_line = source.text.substr(0, source.text.find('\n'));
  const RE2 whole_name("(^|[^\\w-])" + RE2::QuoteMeta(name) + "($|[^\\w:]|:$|:\\D)", RE2::Latin1);
  return RE2::PartialMatch(source.lead_in, whole_name) ||
         (RE2::PartialMatch(first_line, whole_name) && !contains(first_line, "#include"));
}

}  // namespace bisect
