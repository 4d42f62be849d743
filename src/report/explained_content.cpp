// What a report says about all that lies below a commit.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bisect/base/text.h"
#include "src/report/content.h"
#include "src/report/pasted_script.h"

namespace bisect {
namespace {

Line exposure_line(const Report& finding) {
  const Report& exposed = field(finding, "exposed");
  if (exposed.is_null()) return {};
  const Phrase parent = as_code(short_id(text_of(finding, "previous")));
  if (exposed == false) return {"No. Given what the failing pass was given here, ", parent, " passes."};
  return {"Yes, the fault is older. Given what the failing pass was given here, ", parent,
          " fails in the same way.",
          finding.contains("older_cause_command")
              ? " The reproducer has the command that finds the older cause."
              : ""};
}

Line isolated_line(const Report& isolated) {
  if (isolated.is_null()) return {};
  const size_t among = isolated.at("among");
  // There was nothing to choose from.
  if (among <= 1 && field(isolated, "links").empty()) return {};
  Line line;
  const auto add = [&](const Line& part) { line = line + (line.empty() ? Line{} : Line{" and "}) + part; };
  for (const std::string file : field(isolated, "files")) add({as_code(file)});
  for (const std::string file : field(isolated, "links")) add({"the link of ", as_code(file)});
  return line + Line{ours(fmt::format(", among {} compiled", counted(among, "file")))};
}

std::string pass_text(const Report& pass) {
  std::string text = text_of(pass, "name");
  if (!field(pass, "number").is_null())
    text += fmt::format(" on {}, invocation {}", text_of(pass, "unit"), pass["number"].dump());
  if (const std::string file = text_of(pass, "file"); !text.empty() && !file.empty()) text += ", for " + file;
  if (const std::string target = text_of(pass, "target"); !text.empty() && !target.empty())
    text += fmt::format(" ({})", target);
  const std::string note = text_of(pass, "note");
  return text + (text.empty() || note.empty() ? "" : ". ") + note;
}

Line reduced_line(const Report& reduced) {
  if (reduced.is_null()) return {};
  const std::string good = text_of(reduced, "passes_with");
  const std::string left_out = text_of(reduced, "left_out");
  return Line{as_code(text_of(reduced, "input")),
              ours(fmt::format(" from {} to {} bytes", format_number(reduced.at("original_bytes")),
                               format_number(reduced.at("bytes"))))} +
         (good.empty() ? Line{} : Line{"; ", as_code(short_id(good)), " still passes"}) +
         (left_out.empty() ? Line{} : Line{"; it is left out, because ", left_out});
}

Line program_line(const Report& holder) {
  if (!holder.contains("undefined_behaviour")) return {};
  const Report& found = holder["undefined_behaviour"];
  if (found.is_null()) return {"The sanitizers find no undefined behaviour in it."};
  return {"It has undefined behaviour of its own, so the compiler may not be at fault: ",
          text_of(found, "what"), ", at ", as_code(text_of(found, "where"))};
}

}  // namespace

void add_explained_facts(Facts& facts, const Report& holder) {
  facts.add("Exposed", exposure_line(holder));
  facts.add("Program", program_line(holder));
  const Report& isolated = field(holder, "isolated");
  facts.add("File", isolated_line(isolated));
  if (!isolated_line(isolated).empty()) facts.add("Function", {as_code(text_of(isolated, "function"))});
  if (const Report& pass = field(holder, "pass"); !pass.is_null()) {
    facts.add("Pass", {pass_text(pass)});
    if (const std::string command = text_of(pass, "command"); contains(command, "-opt-bisect-limit="))
      facts.add("Up to it", {as_code(command)});
  }
  facts.add("Reduced", reduced_line(field(holder, "reduced")));
}

// It works in a new folder, so that none of the reader's files is overwritten.
std::optional<Section> reproducer_section(const Report& holder, const Room& room) {
  const Report& reproducer = field(holder, "reproducer");
  if (reproducer.is_null() || room.bytes == 0) return std::nullopt;
  const std::string input = text_of(reproducer, "input");
  const std::string search = text_of(holder, "older_cause_command");
  Line words{field(reproducer, "fails") == true
                 ? "With the bad toolchain this fails by itself."
                 : "This is the compile in question, by itself. Only the test can judge what it writes."};
  if (!search.empty()) words = words + Line{" Its last line searches for the older cause."};
  PastedScript script;
  script.add(R"sh(cd "$(mktemp -d)")sh");
  const std::string left_out = text_of(reproducer, "left_out");
  if (!left_out.empty()) {
    words = words + Line{" ", as_code(input), " is left out, because ", left_out, "."};
  } else if (!script.add_with_input("cat > " + shell_quote(input), text_of(reproducer, "content"),
                                    room.bytes)) {
    words = words + Line{" There is no room here for ", as_code(input), ", which ",
                         as_code("bisect report --format html"), " has."};
  }
  const std::string command = text_of(reproducer, "command");
  script.add(search.empty() ? command : "! " + command);
  if (!search.empty()) script.add(search);
  return Section{{"The reproducer"}, {Paragraph{words}, CodeBlock{"sh", "(\n" + script.commands() + "\n)"}}};
}

}  // namespace bisect
