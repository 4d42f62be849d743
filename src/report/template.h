// Renders the files in templates/. They are written in a part of mustache's language:
//
//   {{name}}  {{{name}}}                  a value, escaped or as it is; the innermost that has the name
//   {{#name}}...{{/name}}                 for each item of a list, or once for any other value that is true
//   {{^name}}...{{/name}}                 if it is absent, null, false, "" or an empty list
//   {{>file}}                             another template, without its last line end
//
// A line that holds only a section's tag leaves no trace.
#pragma once

#include <map>

#include "src/report/document.h"

namespace bisect {

// They are compiled into the program: name -> text.
const std::map<std::string, std::string>& template_files();

// The name's suffix decides how {{value}} is escaped: in .html as HTML, and in .md as a code span. Every
// value is made printable first.
std::string render_template(const std::string& name, const Report& view);

}  // namespace bisect
