// The JSON report, whose fields are a public contract.
#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "src/store/records.h"

namespace bisect {

using Report = nlohmann::ordered_json;

Report make_report(const RunRecord& run);

// For a run that a process is working on. The store cannot say so, because a killed run looks the same there.
Report as_live(Report report);

// Parts that other reports share.
Report effect_report(const Effect& effect, const std::string& metric);
Report cost_report(const Cost& cost);

// A report may come from any release or from a stranger, so any field may be null or absent.
inline const Report& field(const Report& object, const std::string& name) {
  static const Report none;
  const auto found = object.find(name);
  return found == object.end() ? none : *found;
}

inline std::string text_of(const Report& object, const std::string& name) {
  const Report& value = field(object, name);
  return value.is_string() ? value.get<std::string>() : "";
}

inline Report or_null(const std::string& text) { return text.empty() ? Report() : Report(text); }

template <typename T>
Report or_null(const std::optional<T>& value) {
  return value ? Report(*value) : Report();
}

// Bytes that are not UTF-8 become U+FFFD.
std::string report_json(const Report& report);

// Only then does JSON hold them exactly.
bool is_utf8(const std::string& bytes);

// "report.schema.json" -> the JSON Schema.
const std::map<std::string, std::string>& schema_files();

// A finding, then the one inside it, and so on.
template <typename Json>
std::vector<Json*> with_those_inside(Json& finding) {
  std::vector<Json*> all{&finding};
  while (field(*all.back(), "inside").is_object()) all.push_back(&all.back()->at("inside"));
  return all;
}

}  // namespace bisect
