#include "src/report/pasted_script.h"

#include <fmt/format.h>

#include <utility>

#include "bisect/base/text.h"
#include "src/report/masking.h"

namespace bisect {
namespace {

// A browser turns a non-breaking space into a plain one as it is copied.
bool survives_pasting(const std::string& text) {
  return printable(text) == text && !contains(text, "\xC2\xA0") && !contains(text, "\xEF\xBB\xBF");
}

std::string printf_of(const std::string& bytes) {
  std::string text = "printf '";
  for (const char& byte : bytes) {
    const bool is_plain = byte == '\n' || (byte >= ' ' && byte <= '~' && !contains("%\\'", {&byte, 1}) &&
                                           (byte != '-' || &byte != bytes.data()));
    text += is_plain ? std::string(1, byte) : fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
  }
  return text + "'";
}

// A shell expands ~ only at the start of a word, and never in quotes.
std::string with_home_variable(const std::string& command) {
  const std::string mark(1, '\0');
  return put_into_shell_text(with_homes(command, mark), mark, R"("$HOME")");
}

}  // namespace

void PastedScript::add(const std::string& command) {
  start_command();
  const std::string text = with_home_variable(command);
  text_ += survives_pasting(text) ? text : fmt::format("eval \"$({})\"", printf_of(text));
}

bool PastedScript::add_with_input(const std::string& command, const std::string& bytes, size_t room) {
  const bool is_plain = bytes.ends_with('\n') && survives_pasting(bytes);
  const std::string written = is_plain ? bytes : printf_of(bytes);
  if (written.size() > room) return false;
  start_command();
  std::string end = "END_OF_FILE";
  while (contains(bytes, end)) end += '_';
  text_ += is_plain ? fmt::format("{} <<'{}'", command, end) : fmt::format("{} | {}", written, command);
  if (is_plain) after_ = "\n" + bytes + end;
  return true;
}

std::string PastedScript::text_for(const std::string& revision) const {
  const char* start = contains(text_, "\"$start\"") ? "start=$PWD\n" : "";
  return fmt::format("(\nrev={}\n{}{}\n)", shell_quote(revision), start, commands());
}

void PastedScript::start_command() {
  if (!text_.empty()) text_ += " &&" + std::exchange(after_, "") + "\n";
}

}  // namespace bisect
