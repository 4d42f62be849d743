// Shell text that is meant to be copied from a page and pasted.
//
// It is a subshell, so the reader's folder and variables stay as they were and it can be pasted again. Its
// commands are joined by &&, or the system's compiler would be tested where a build has failed. It has no
// comments, because an interactive zsh would run them.
#pragma once

#include <string>

namespace bisect {

class PastedScript {
 public:
  // `command` is shell text, in which a home folder may have been masked.
  void add(const std::string& command);

  // The command gets exactly these bytes on its standard input. False, and nothing added, if that takes more
  // room.
  bool add_with_input(const std::string& command, const std::string& bytes, size_t room);

  void add_empty_line() { after_ += '\n'; }

  [[nodiscard]] std::string commands() const { return text_ + after_; }

  // Its commands find the revision in $rev, and the reader's folder in $start.
  [[nodiscard]] std::string text_for(const std::string& revision) const;

 private:
  void start_command();

  std::string text_;
  std::string after_;  // what follows the last command's line, such as its here-document
};

}  // namespace bisect
