#include "builders/partial/source_outline.h"

#include <re2/re2.h>

#include <utility>

namespace bisect {
namespace {

constexpr const char* unnamed_namespace = "{}";

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

class OutlineReader {
 public:
  explicit OutlineReader(std::string_view text) : text_(text) {}

  Outline read() {
    while (at_ < text_.size()) read_token();
    return std::move(outline_);
  }

 private:
  // The statement that is being read.
  struct Statement {
    Heading heading{.words = " "};
    DeclaredName last;                // the name that has just been read
    std::vector<DeclaredName> outer;  // the names whose template arguments are open
    std::string joiner;               // "::" or "::~", if that has come since
    size_t parentheses = 0;
    bool is_past_name = false;
    bool has_parentheses = false;
    bool has_value = false;  // after an equals sign, or as a literal among what would be parameters
  };

  [[nodiscard]] bool comes(std::string_view text) const { return text_.substr(at_).starts_with(text); }

  std::string_view take_through(std::string_view end) {
    const size_t start = at_;
    const size_t found = std::min(text_.find(end, at_), text_.size());
    at_ = std::min(found + end.size(), text_.size());
    return text_.substr(start, found - start);
  }

  std::string_view take_word() {
    const size_t start = at_;
    while (at_ < text_.size() && is_word_character(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  // One that is not closed ends with its line, as an apostrophe in text that is switched off does.
  std::string_view take_quoted() {
    const char quote = text_[at_++];
    const size_t start = at_;
    while (at_ < text_.size() && text_[at_] != quote && text_[at_] != '\n') at_ += text_[at_] == '\\' ? 2 : 1;
    return text_.substr(start, at_++ - start);
  }

  void read_token() {
    const char c = text_[at_];
    if (is_word_character(c)) {
      read_word();
    } else if (c == '"' || c == '\'') {
      const std::string_view quoted = take_quoted();
      if (depth_ == 0 && c == '"') outline_.strings.emplace(quoted);
      now_.has_value |= depth_ == 0 && now_.parentheses > 0;
    } else if (c == '/' && comes("//")) {
      take_through("\n");
    } else if (c == '/' && comes("/*")) {
      take_through("*/");
    } else if (c == '#') {
      read_directive();
    } else {
      ++at_;
      if (depth_ == 0) {
        read_mark(c);
      } else if (c == '{' || c == '}') {
        depth_ = c == '{' ? depth_ + 1 : depth_ - 1;
      }
    }
  }

  void read_word() {
    const std::string_view word = take_word();
    if (word.ends_with('R') && word.size() <= 3 && comes("\"")) {
      ++at_;
      take_through(")" + std::string(take_through("(")) + "\"");
      return;
    }
    if (std::isdigit(static_cast<unsigned char>(word[0])) != 0) {
      now_.has_value |= depth_ == 0 && now_.parentheses > 0;
      if (comes("'")) ++at_;  // between digits
      return;
    }
    if (depth_ > 0) return;
    now_.heading.words.append(word) += ' ';
    const std::string joiner = std::exchange(now_.joiner, "");
    const std::string enclosing = namespaces_.empty() ? "" : namespaces_.back();
    now_.last = {joiner.empty() ? enclosing : now_.last.name,
                 (joiner == "::~" ? "~" : "") + std::string(word)};
    if (word == "operator") at_ = std::min(text_.find_first_of("(;", at_), text_.size());
  }

  // The branches of an #if may each open the same brace.
  void read_directive() {
    static const RE2 directive(R"re(#\s*(\w+)(?:\s*(?:\w+\s+)?"([^"]*)")?)re", RE2::Latin1);
    std::string_view line = take_through("\n");
    std::string name;
    std::string quoted;
    RE2::PartialMatch(line, directive, &name, &quoted);
    while (trim(line).ends_with('\\')) line = take_through("\n");
    if (name.starts_with("if")) depths_at_if_.push_back(depth_);
    if (name.starts_with("el") && !depths_at_if_.empty()) depth_ = depths_at_if_.back();
    if (name == "endif" && !depths_at_if_.empty()) depths_at_if_.pop_back();
    if (name == "define") outline_.strings.insert(quoted);
    if (name == "include" && depth_ == 0 && !quoted.empty()) outline_.includes.push_back(quoted);
  }

  void read_mark(char mark) {
    const bool is_outermost = now_.parentheses == 0;
    if (is_outermost && !now_.is_past_name && !now_.last.name.empty() && contains("(=;", {&mark, 1}))
      now_.heading.names.push_back(now_.last);
    switch (mark) {
      case ':':
        if (comes(":")) {
          now_.joiner = comes(":~") ? "::~" : "::";
          ++at_;
        }
        now_.is_past_name |= is_outermost && now_.joiner.empty();
        break;
      case '<': now_.outer.push_back(now_.last); break;
      case '>':
        if (now_.outer.empty()) break;
        now_.last = now_.outer.back();
        now_.outer.pop_back();
        break;
      case '[': take_through("]"); break;
      case '(':
        ++now_.parentheses;
        now_.has_parentheses = true;
        break;
      case ')':
        now_.parentheses -= is_outermost ? 0 : 1;
        now_.last = {};
        break;
      case '=':
        now_.is_past_name |= is_outermost;
        now_.heading.has_body |= is_outermost;
        now_.has_value |= is_outermost;
        break;
      case ';': end_statement(); break;
      case '{': open_brace(); break;
      case '}':
        if (!namespaces_.empty()) namespaces_.pop_back();
        end_statement();
        break;
      default: break;
    }
  }

  void open_brace() {
    Heading& heading = now_.heading;
    if (heading.mentions("namespace")) {
      namespaces_.push_back(now_.last.name == "namespace" ? unnamed_namespace : now_.last.name);
    } else if (now_.last.name == "extern") {
      namespaces_.emplace_back();
    } else {
      depth_ = 1;
      heading.has_body = true;
    }
    if (now_.parentheses == 0) end_statement();
  }

  void note_what_runs_at_start() {
    static const RE2 macro(R"( [A-Z][A-Z\d_]+ .*)");
    static const RE2 declaration(
        R"( (using|typedef|template|class|struct|enum|union|extern|namespace|static_assert) .*)");
    static const RE2 plain(R"( (constexpr|int|char|bool|long|short|unsigned|float|double|\w+_t) )");
    const Heading& heading = now_.heading;
    outline_.may_register_itself |= heading.mentions("constructor") || heading.mentions("section") ||
                                    (now_.has_parentheses && RE2::FullMatch(heading.words, macro));
    const bool is_inert = now_.has_parentheses ? !now_.has_value : RE2::PartialMatch(heading.words, plain);
    outline_.has_objects_to_construct |= !is_inert && !RE2::FullMatch(heading.words, declaration);
  }

  void end_statement() {
    if (now_.heading.words.size() > 1) note_what_runs_at_start();
    Heading heading = std::exchange(now_, {}).heading;
    if (heading.mentions("static") || heading.mentions("using") || heading.mentions("typedef") ||
        has(namespaces_, unnamed_namespace) || (heading.mentions("extern") && !heading.has_body))
      heading.names.clear();
    if (heading.words.size() > 1) outline_.headings.push_back(std::move(heading));
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t depth_ = 0;  // of the braces that open no namespace
  std::vector<size_t> depths_at_if_;
  Words namespaces_;
  Statement now_;
  Outline outline_;
};

}  // namespace

Outline outline_of(std::string_view source) { return OutlineReader(source).read(); }

}  // namespace bisect
