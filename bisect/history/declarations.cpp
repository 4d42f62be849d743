#include "bisect/history/declarations.h"

#include <re2/re2.h>

#include <map>

#include "bisect/base/text.h"

namespace bisect {
namespace {

// By its head, with the body if it is a function that has one. A scope's head and a macro are statements too.
using Statements = std::multimap<std::string, std::string>;

std::string bare_code(std::string text) {
  static const RE2 noise(
      R"(//[^\n]*|(?s:/\*.*?\*/)|(?m:^[ \t]*#[ \t]*include[^\n]*)|\b(public|protected|private):|)"
      R"re(("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'))re",
      RE2::Latin1);
  static const RE2 directive(R"((?m:^[ \t]*#(?:\\\n|[^\n])*))", RE2::Latin1);
  static const RE2 blanks(R"(\s+)", RE2::Latin1);
  static const RE2 beside_sign(R"( ?([^\w ]) ?)", RE2::Latin1);
  RE2::GlobalReplace(&text, noise, R"( \2)");
  RE2::GlobalReplace(&text, directive, R"(\0;)");
  RE2::GlobalReplace(&text, blanks, " ");
  RE2::GlobalReplace(&text, beside_sign, R"(\1)");
  return text;
}

// "" for anything but a function.
std::string function_name(const std::string& head) {
  static const RE2 function(R"(^(?:template<.*>)?[^(=#]*?(\w*[a-z]\w*)\()", RE2::Latin1);
  static const RE2 type(R"(^(template<.*>)?(class|struct|union|enum|namespace|typedef|using)\b)",
                        RE2::Latin1);
  std::string name;
  return !RE2::PartialMatch(head, type) && RE2::PartialMatch(head, function, &name) ? name : "";
}

Statements statements_of(const std::string& text) {
  const std::string code = bare_code(text);
  Statements statements;
  for (size_t start = 0, end = 0; (end = code.find_first_of(";{}", start)) != std::string::npos;
       start = end + 1) {
    const std::string head(trim(std::string_view(code).substr(start, end - start)));
    const size_t body = end;
    for (int depth = code[end] == '{' && !function_name(head).empty() ? 1 : 0;
         depth > 0 && end + 1 < code.size();) {
      ++end;
      depth += int(code[end] == '{') - int(code[end] == '}');
    }
    if (!head.empty()) statements.emplace(head, code.substr(body + 1, end - body));
  }
  return statements;
}

bool holds(const Statements& statements, const Statements::value_type& statement) {
  const auto [first, last] = statements.equal_range(statement.first);
  return std::find(first, last, statement) != last;
}

bool is_virtual(const std::string& head) {
  static const RE2 word(R"(\b(virtual|override|final)\b)", RE2::Latin1);
  return RE2::PartialMatch(head, word);
}

}  // namespace

std::optional<DeclarationChange> declarations_changed(const std::string& before, const std::string& after) {
  const Statements old_ones = statements_of(before);
  const Statements new_ones = statements_of(after);
  DeclarationChange change;
  std::set<std::string> old_names;
  for (const auto& statement : old_ones) {
    old_names.insert(function_name(statement.first));
    if (holds(new_ones, statement)) continue;
    // The table of virtual functions would still name one whose definition is gone.
    if (is_virtual(statement.first)) return std::nullopt;
  }
  for (const auto& statement : new_ones) {
    if (holds(old_ones, statement)) continue;
    const std::string name = function_name(statement.first);
    if (name.empty() || is_virtual(statement.first)) return std::nullopt;
    (old_ones.contains(statement.first) ? change.rewritten
     : old_names.contains(name)         ? change.altered
                                        : change.added)
        .insert(name);
  }
  // The files that get the new text must lay out their types as the others do.
  const bool drops_data = std::any_of(old_ones.begin(), old_ones.end(), [&](const auto& statement) {
    return !holds(new_ones, statement) && function_name(statement.first).empty();
  });
  const bool needs_new_text = !change.added.empty() || !change.altered.empty() || !change.rewritten.empty();
  return drops_data && needs_new_text ? std::nullopt : std::optional(change);
}

std::string with_forced_inlining(std::string text, const std::set<std::string>& functions) {
  for (const auto& name : functions) {
    // A type before the name, and a body after its parameters, tell a definition from a call.
    const RE2 definition(R"((?m)^([ \t]*(?:template ?<.*> )?)([\w:<>,*& ]*[\w>*&][ *&]+(?:\w+::)?)" + name +
                             R"(\([^;{}]*\)[\w ]*\s*\{))",
                         RE2::Latin1);
    RE2::GlobalReplace(&text, definition, R"(\1__attribute__((always_inline)) \2)");
  }
  return text;
}

std::string include_guard(const std::string& text) {
  static const RE2 guard(R"((?m)^#ifndef (\w+)\s+#define (\w+)\s*$)", RE2::Latin1);
  std::string tested;
  std::string defined;
  return RE2::PartialMatch(text, guard, &tested, &defined) && tested == defined ? tested : "";
}

}  // namespace bisect
