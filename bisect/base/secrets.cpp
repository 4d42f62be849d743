#include "bisect/base/secrets.h"

#include <re2/re2.h>

#include <memory>
#include <mutex>

#include "bisect/base/host.h"
#include "bisect/base/secret_names.h"
#include "bisect/base/secret_spellings.h"

namespace bisect {
namespace {

bool is_only_letters(const std::string& value) {
  return std::all_of(value.begin(), value.end(), [](unsigned char c) { return std::isalpha(c) != 0; });
}

class KnownSecrets {
 public:
  static KnownSecrets& all() {
    static KnownSecrets known;
    return known;
  }

  void add(const std::string& value) {
    static const RE2 long_enough(R"((?s).{8,}|[a-zA-Z]{4,6}\d{2}|[a-zA-Z]{6}\d)", RE2::Latin1);
    if (!RE2::FullMatch(value, long_enough)) return;
    const std::lock_guard lock(mutex_);
    // A command that is shown has its words in quotes.
    for (const std::string& spelling : {value, replace_all(value, "'", R"('\'')")}) {
      if (has(values_, spelling)) continue;
      // A secret that is part of another must not be masked first, or the rest would show.
      const auto is_shorter = [&](const std::string& other) { return other.size() < spelling.size(); };
      values_.insert(std::find_if(values_.begin(), values_.end(), is_shorter), spelling);
    }
  }

  Words values() {
    const std::lock_guard lock(mutex_);
    return values_;
  }

  void mask(std::string& text) {
    const std::lock_guard lock(mutex_);
    for (const auto& value : values_) text = replace_all(std::move(text), value, secret_mask);
  }

 private:
  KnownSecrets() {
    for (const auto& setting : all_variables()) {
      const std::string name = setting.substr(0, setting.find('='));
      const std::string value = setting.substr(std::min(name.size() + 1, setting.size()));
      if (is_secret(name, value)) add(value);
      // A proxy's or a database's address may hold a password.
      if (!contains(value, "://")) continue;
      for (const auto part : spelt_secrets(value)) add(std::string(part));
    }
  }

  std::mutex mutex_;  // a dashboard is written by several threads
  Words values_;
};

// The words are quoted so that a value with blanks in it stays whole.
Words secrets_of_command(const Words& command) {
  static const RE2 setting(R"((?s)([\w:.-]+=)(.+))", RE2::Latin1);
  static const RE2 takes_shell_text("-[a-z]*c", RE2::Latin1);
  std::string line;
  for (size_t i = 0; i < command.size(); ++i) {
    std::string name;
    std::string value = command[i];
    if (i > 0 && RE2::FullMatch(command[i - 1], takes_shell_text)) {
      line += value + "\n";
    } else {
      RE2::FullMatch(command[i], setting, &name, &value);
      line += name + shell_quote(value) + " ";
    }
  }
  Words secrets;
  for (const auto part : spelt_secrets(line))
    secrets.push_back(replace_all(std::string(part), R"('\'')", "'"));
  return secrets;
}

}  // namespace

bool is_secret(const std::string& name, const std::string& value) {
  const Secrecy secrecy = secrecy_of(name);
  if (secrecy == Secrecy::token) return fits(Secrecy::secret, value);
  return fits(secrecy, value);
}

bool may_be_secret(const std::string& name, const std::string& value) {
  static const RE2 doubtful_name(
      "(?i)PASS(WORD|WD|PHRASE|$)|PWD|KEY|AUTH|TOKEN|SECRET|CRED|HOOK|COOKIE|SESSION|(^|_)PAT$", RE2::Latin1);
  static const RE2 opaque_value(R"(://|@|[[:alnum:]+]{16})", RE2::Latin1);
  return RE2::PartialMatch(name, doubtful_name) || RE2::PartialMatch(value, opaque_value);
}

void learn_secret(const std::string& value) { KnownSecrets::all().add(value); }

void learn_secrets_in(const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables) {
    if (is_secret(name, value)) learn_secret(value);
  }
}

void learn_secrets_in(const Words& command) {
  for (const auto& secret : secrets_of_command(command)) {
    // A plain word is masked where it is given, but may mean something else wherever else it stands.
    if (!is_only_letters(secret)) learn_secret(secret);
  }
}

Words known_secrets() { return KnownSecrets::all().values(); }

void mask_secret_values(std::string& text, const std::map<std::string, std::string>& variables) {
  learn_secrets_in(variables);
  KnownSecrets::all().mask(text);
}

std::string masked(std::string text) {
  mask_secret_values(text);
  auto secrets = spelt_secrets(text);
  if (secrets.empty()) return text;
  std::sort(secrets.begin(), secrets.end(), [](auto a, auto b) { return a.data() < b.data(); });
  std::string result;
  size_t done = 0;
  for (const auto secret : secrets) {
    const auto start = size_t(secret.data() - text.data());
    if (start >= done) result.append(text, done, start - done) += secret_mask;
    done = std::max(done, start + secret.size());
  }
  return result.append(text, done);
}

Words masked(Words command) {
  for (const auto& secret : secrets_of_command(command)) {
    for (auto& word : command) {
      if (word.ends_with(secret)) word.replace(word.size() - secret.size(), secret.size(), secret_mask);
    }
  }
  for (auto& word : command) word = masked(std::move(word));
  return command;
}

}  // namespace bisect
