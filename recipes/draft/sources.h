// The source that a report shows, in blocks or, as in Bugzilla, in plain text.
#pragma once

#include "bisect/base/fences.h"

namespace bisect {

struct ShownSource {
  std::string text;
  std::string suffix;
  std::string lead_in;  // the last line before it
};

// In their order.
std::vector<ShownSource> sources_in(const std::vector<Passage>& report);

// The suffix for a block that is a compiler's input, or "".
std::string source_suffix(const Passage& block);

// The start of a text, in which nothing marks where source ends and sentences or messages go on.
std::string up_to_end_of_source(std::string_view text);

// Whether the source is introduced by the file's name, or begins with it.
bool is_named(const ShownSource& source, const std::string& name);

}  // namespace bisect
