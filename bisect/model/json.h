// How an outcome is written, for the store and for its way out of a sandbox.
//
// A field that is absent reads as its default, so adding one needs no migration. Renaming one does.
#pragma once

#include <nlohmann/json.hpp>

#include "bisect/base/error.h"
#include "bisect/model/names.h"

namespace nlohmann {

template <typename T>
struct adl_serializer<std::optional<T>> {
  // An enumeration without a value is the empty word, as release 0.1.0 wrote a profile that was not chosen.
  static json nothing() { return bisect::Named<T> ? json("") : json(); }
  static void to_json(json& out, const std::optional<T>& value) { out = value ? json(*value) : nothing(); }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in == nothing() ? std::nullopt : std::optional(in.get<T>());
  }
};

template <bisect::Named Enum>
struct adl_serializer<Enum> {
  static void to_json(json& out, Enum value) { out = bisect::name_of(value); }
  static void from_json(const json& in, Enum& value) {
    const auto parsed = bisect::parse_name<Enum>(in.get<std::string>());
    if (!parsed)
      throw bisect::MachineError("the store holds the unknown word {}; a newer bisect wrote it.", in.dump());
    value = *parsed;
  }
};

}  // namespace nlohmann

#define BISECT_STORED NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

namespace bisect {

BISECT_STORED(Signature, message, detail, condition, file, function, pass, frames, place, program, tests)
BISECT_STORED(Failure, kind, summary, signature, command, output, by_status_alone, needs_device, is_obstacle,
              rejects_source, follows_error, is_compared, spellings, step, tests_passed)
BISECT_STORED(Cell, name, status, failure, reason, seconds, metrics, not_run, warnings, is_without_toolchain,
              helper, finished_steps, printed, metric_lines, compiles)
BISECT_STORED(Outcome, cells, time_limit, files_read, files_opened)

}  // namespace bisect
