#include "builders/ninja/ninja_manifest.h"

#include <functional>
#include <unordered_set>

namespace bisect {
namespace {

// Appends what the `$` at text[at] stands for, and returns the position of its last character.
size_t expand_dollar(std::string_view text, size_t at, const NinjaBindings& variables, std::string& out) {
  if (at + 1 >= text.size()) return at;
  if (contains("$ :", text.substr(at + 1, 1))) {
    out += text[at + 1];
    return at + 1;
  }
  const bool braced = text[at + 1] == '{';
  const size_t start = at + (braced ? 2 : 1);
  size_t end = start;
  while (end < text.size() && (std::isalnum(static_cast<unsigned char>(text[end])) != 0 || text[end] == '_'))
    ++end;
  const auto found = variables.find(std::string(text.substr(start, end - start)));
  if (found != variables.end()) out += ninja_unescape(found->second);
  return braced ? end : end - 1;
}

NinjaEdge parse_edge(std::string_view line, const NinjaBindings& variables) {
  NinjaEdge edge;
  Words rule;
  Words* list = &edge.outputs;
  std::string word;
  const auto finish_word = [&] {
    if (word == "|" && list == &edge.outputs) {
      edge.explicit_outputs = edge.outputs.size();
    } else if (word == "|" || word == "||") {
      list = word == "|" ? &edge.implicit : &edge.order_only;
    } else if (!word.empty()) {
      list->push_back(word);
      if (list == &rule) list = &edge.inputs;
    }
    word.clear();
  };
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '$') {
      i = expand_dollar(line, i, variables, word);
    } else if (line[i] == ' ') {
      finish_word();
    } else if (line[i] == ':' && list == &edge.outputs) {
      finish_word();
      list = &rule;
    } else {
      word += line[i];
    }
  }
  finish_word();
  if (edge.explicit_outputs == 0) edge.explicit_outputs = edge.outputs.size();
  if (!rule.empty()) edge.rule = rule[0];
  return edge;
}

std::string ninja_escape(std::string_view text) {
  return replace_all(replace_all(replace_all(std::string(text), "$", "$$"), " ", "$ "), ":", "$:");
}

void append_paths(std::string& text, std::string_view mark, const Words& paths) {
  if (!paths.empty()) text += mark;
  for (const auto& path : paths) text += " " + ninja_escape(path);
}

std::string bindings_text(const NinjaBindings& bindings) {
  std::string text;
  for (const auto& [name, value] : bindings)
    text.append("  ").append(name).append(" = ").append(value) += '\n';
  return text;
}

}  // namespace

std::string ninja_unescape(std::string_view value) {
  std::string text;
  for (size_t i = 0; i < value.size(); ++i) {
    if (value[i] == '$') {
      i = expand_dollar(value, i, {}, text);
    } else {
      text += value[i];
    }
  }
  return text;
}

bool NinjaEdge::makes_precompiled_header() const {
  return compiles() && has(Words{".pch", ".gch"}, fs::path(outputs.at(0)).extension().string());
}

std::string NinjaEdge::binding(const std::string& name) const {
  const auto found = bindings.find(name);
  return found == bindings.end() ? "" : found->second;
}

Words NinjaEdge::include_folders(const fs::path& build_folder) const {
  Words folders;
  for (const auto& flag : shell_split(ninja_unescape(binding("INCLUDES")))) {
    if (flag.starts_with("-I")) folders.push_back(build_folder / flag.substr(2));
  }
  return folders;
}

std::string NinjaEdge::text() const {
  const auto first_implicit = outputs.begin() + static_cast<std::ptrdiff_t>(explicit_outputs);
  std::string text;
  append_paths(text, "build", {outputs.begin(), first_implicit});
  append_paths(text, " |", {first_implicit, outputs.end()});
  text += ": " + rule;
  append_paths(text, "", inputs);
  append_paths(text, " |", implicit);
  append_paths(text, " ||", order_only);
  return text + "\n" + bindings_text(bindings);
}

std::string NinjaStatements::text() const {
  std::string text;
  for (const auto& [name, bindings] : rules) text += "rule " + name + "\n" + bindings_text(bindings);
  for (const auto& edge : edges) text += edge.text();
  return text;
}

NinjaManifest::NinjaManifest(const fs::path& folder, const std::string& name)
    : folder_(folder), text_(read_file(folder / name)) {
  parse(text_, true);
  for (size_t i = 0; i < edges_.size(); ++i) {
    for (const auto& output : edges_[i].outputs) producers_.emplace(output, i);
  }
}

void NinjaManifest::parse(const std::string& text, bool with_edges) {
  NinjaBindings ignored;
  NinjaBindings* scope = &ignored;
  for (const auto line : lines_of(text)) {
    const size_t begin = line.data() - text.data();
    const size_t end = std::min(begin + line.size() + 1, text.size());
    const size_t equals = line.find('=');
    if (line.starts_with("build ") && with_edges) {
      NinjaEdge& edge = edges_.emplace_back(parse_edge(line.substr(6), variables_));
      edge.begin = begin;
      edge.end = end;
      scope = &edge.bindings;
    } else if (line.starts_with("rule ")) {
      scope = &rules_[std::string(trim(line.substr(5)))];
    } else if (line.starts_with("include ") && with_edges) {
      parse(read_file(folder_ / ninja_unescape(trim(line.substr(8)))), false);
    } else if (equals != std::string_view::npos && !line.starts_with('#')) {
      if (!line.starts_with(' ')) scope = &variables_;
      const size_t value = std::min(line.find_first_not_of(' ', equals + 1), line.size());
      (*scope)[std::string(trim(line.substr(0, equals)))] = line.substr(value);
      if (!edges_.empty() && scope == &edges_.back().bindings) edges_.back().end = end;
    } else if (!line.starts_with(' ')) {
      scope = &ignored;
    }
  }
}

const NinjaEdge* NinjaManifest::producer(const std::string& path) const {
  const auto found = producers_.find(path);
  return found == producers_.end() ? nullptr : &edges_[found->second];
}

std::vector<const NinjaEdge*> NinjaManifest::closure(const Words& targets, bool with_order_only) const {
  std::vector<const NinjaEdge*> order;
  std::unordered_set<const NinjaEdge*> seen;
  const std::function<void(const Words&)> visit = [&](const Words& paths) {
    for (const auto& path : paths) {
      const NinjaEdge* edge = producer(path);
      if (edge == nullptr || !seen.insert(edge).second) continue;
      visit(edge->inputs);
      visit(edge->implicit);
      if (with_order_only) visit(edge->order_only);
      order.push_back(edge);
    }
  };
  visit(targets);
  return order;
}

std::vector<fs::path> NinjaManifest::configuration_files() const {
  std::vector<fs::path> files;
  if (const NinjaEdge* regenerate = producer("build.ninja")) {
    for (const auto& input : regenerate->implicit) files.push_back((folder_ / input).lexically_normal());
  }
  return files;
}

// The changes come last, because a rule or a pool must stand before its first use.
std::string NinjaManifest::text_with(const NinjaStatements& changes) const {
  std::map<size_t, size_t> replaced;
  for (const auto& edge : changes.edges) {
    if (const NinjaEdge* original = producer(edge.outputs.at(0))) replaced[original->begin] = original->end;
  }
  std::string text;
  size_t copied = 0;
  for (const auto& [begin, end] : replaced) {
    text.append(text_, copied, begin - copied);
    copied = end;
  }
  return text.append(text_, copied) + "\n" + changes.text();
}

}  // namespace bisect
