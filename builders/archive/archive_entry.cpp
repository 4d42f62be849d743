#include "builders/archive/archive_entry.h"

#include <re2/re2.h>

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/history/repository.h"

namespace bisect {

ArchiveSettings archive_settings(const Builder& builder, const BuildOptions& options) {
  const BuilderFacts& facts = builder.facts();
  ArchiveSettings settings{{"host", {host_system(), host_architecture()}},
                           {"builder", {options.builder, options.command}},
                           {"profile", {std::string(name_of(facts.profile))}},
                           {"options", options.cmake_options},
                           {"targets", options.targets},
                           {"layer", {options.layer.bad.empty() ? options.layer.folder : options.layer.bad}}};
  append(settings["options"], options.configure_options);
  for (const char* name : {"CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"})
    settings["flags"].push_back(environment_variable(name));
  Words named = shell_split(options.command);
  append(named, options.cmake_options);
  for (const auto& word : named) {
    const fs::path file = word.substr(word.find('=') + 1);
    if (is_file(file) && (is_script(file) || has(Words{".cmake", ".sh", ".py"}, file.extension().string())))
      settings["scripts"].push_back(Hasher().add_file(file).hex());
  }
  // A builder without features says only here what it makes for the command, such as GCC's languages.
  Words& commands = settings["commands"];
  if (facts.features.empty() && options.command.empty()) commands = facts.instructions;
  return as_digests(std::move(settings));
}

ArchiveSettings as_digests(ArchiveSettings settings) {
  static const RE2 digest("digest:[0-9a-f]{40}");
  for (auto& [name, words] : settings) {
    if (has(Words{"host", "profile", "scripts"}, name)) continue;
    for (auto& word : words) {
      const bool names_builder = name == "builder" && &word == words.data();
      if (!word.empty() && !names_builder && !RE2::FullMatch(word, digest))
        word = "digest:" + blob_id_of(word);
    }
  }
  return settings;
}

}  // namespace bisect
