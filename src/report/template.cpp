#include "src/report/template.h"

#include <re2/re2.h>

#include <stdexcept>

#include "bisect/base/text.h"

namespace bisect {
namespace {

struct TemplatePart {
  std::string text;  // comes before the tag
  std::string mark;  // "{", "#", "^", ">", or "" for a value that is escaped
  std::string name;  // "" after the last tag
  std::vector<TemplatePart> inside;
};

using Template = std::vector<TemplatePart>;

Template parse_template(std::string text);

// Reads up to the tag that closes the section, or without one to the end.
Template parse_section(re2::StringPiece& rest, const std::string& section) {
  static const RE2 next_tag(R"((?s)(.*?)\{\{([{#^/>]?)([\w.]+)\}\})");
  Template parts;
  for (TemplatePart part; RE2::Consume(&rest, next_tag, &part.text, &part.mark, &part.name); part = {}) {
    if (part.mark == "/" && part.name == section) {
      parts.push_back({part.text});
      return parts;
    }
    if (part.mark == "/") throw std::logic_error("a template does not open the section " + part.name);
    if (part.mark == "{") rest.remove_prefix(1);
    if (part.mark == "#" || part.mark == "^") part.inside = parse_section(rest, part.name);
    if (part.mark == ">") {
      const std::string& file = template_files().at(part.name);
      part.inside = parse_template(file.substr(0, file.size() - 1));
    }
    parts.push_back(std::move(part));
  }
  if (!section.empty()) throw std::logic_error("a template does not close the section " + section);
  parts.push_back({std::string(rest.data(), rest.size())});
  return parts;
}

Template parse_template(std::string text) {
  static const RE2 lone_tag(R"((?m)^(\{\{[#^/]\w+\}\})$\n?)");
  RE2::GlobalReplace(&text, lone_tag, "\\1");
  re2::StringPiece rest(text);
  return parse_section(rest, "");
}

std::string escaped_as_html(std::string text) {
  for (const auto& [letter, entity] :
       {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&apos;"}})
    text = replace_all(std::move(text), letter, entity);
  return text;
}

class TemplateWriter {
 public:
  explicit TemplateWriter(std::string name) : name_(std::move(name)) {}

  void write(const Template& parts, const Report& scope) {
    scopes_.push_back(&scope);
    for (const TemplatePart& part : parts) {
      text += part.text;
      if (part.mark == ">") {
        write(part.inside, scope);
      } else if (!part.name.empty()) {
        write_tag(part, value_of(part.name));
      }
    }
    scopes_.pop_back();
  }

  std::string text;

 private:
  [[nodiscard]] const Report& value_of(const std::string& name) const {
    static const Report absent;
    for (size_t depth = scopes_.size(); depth-- > 0;) {
      if (const auto found = scopes_[depth]->find(name); found != scopes_[depth]->end()) return *found;
    }
    return absent;
  }

  static bool is_true(const Report& value) {
    if (value.is_boolean()) return value.get<bool>();
    if (value.is_string()) return !value.get_ref<const std::string&>().empty();
    return value.is_object() || !value.empty();
  }

  [[nodiscard]] std::string escaped(const std::string& value) const {
    if (name_.ends_with(".html")) return escaped_as_html(value);
    return name_.ends_with(".md") ? code_span(value) : value;
  }

  void write_tag(const TemplatePart& part, const Report& value) {
    if (is_true(value) == (part.mark == "^")) return;
    if (part.mark == "#" && value.is_array()) {
      for (const Report& item : value) write(part.inside, item);
    } else if (part.mark == "#" || part.mark == "^") {
      write(part.inside, value);
    } else {
      const std::string plain =
          value.is_string() ? printable(value.get_ref<const std::string&>()) : value.dump();
      text += part.mark == "{" ? plain : escaped(plain);
    }
  }

  std::string name_;
  std::vector<const Report*> scopes_;  // the innermost last
};

}  // namespace

std::string render_template(const std::string& name, const Report& view) {
  // The thread that speaks a run's last words renders too.
  thread_local std::map<std::string, Template> parsed;
  if (!parsed.contains(name)) parsed[name] = parse_template(template_files().at(name));
  TemplateWriter writer(name);
  writer.write(parsed.at(name), view);
  return std::move(writer.text);
}

}  // namespace bisect
