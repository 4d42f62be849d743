// What lit itself makes of a test: its suite's substitutions, its conditions, and whether it applies.
#pragma once

#include "bisect/model/toolchain.h"
#include "recipes/spec.h"

namespace bisect {

struct LitAnswer {
  std::string trouble;      // why lit could not be asked; the rest is then empty
  std::string unsupported;  // why the test does not apply
  Words lines;              // shell text with the marks of spec.h
};

// Stands for a percent sign that was written as %%.
inline constexpr std::string_view literal_percent = "\x01";

// The lit.cfg.py or lit.cfg that makes this folder a suite.
std::optional<fs::path> lit_config_in(const fs::path& folder);

// That of this folder, or of the nearest above it.
std::optional<fs::path> lit_suite_of(const fs::path& folder);

// `text` stands for the content of `test`. With an empty toolchain, lit answers for one that has everything.
LitAnswer ask_lit(const fs::path& test, const std::string& text, const Toolchain& toolchain);

const std::map<std::string, std::string>& lit_files();

}  // namespace bisect
