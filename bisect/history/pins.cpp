#include "bisect/history/pins.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/history/hunks.h"
#include "bisect/history/libgit2.h"
#include "bisect/history/partial_clone.h"
#include "bisect/history/submodules.h"
#include "bisect/history/transplant.h"
#include "bisect/history/tree_diff.h"
#include "bisect/model/file_kinds.h"

namespace bisect {
namespace {

constexpr size_t largest_file_with_pins = 1 << 20;

using Places = std::array<PinPlace, 2>;

// "" unless the tree has a submodule there.
std::string submodule_commit(const Repository& project, const std::string& tree, const std::string& path) {
  const git::Entry entry = git::find_entry(project.handle(), tree, path);
  if (entry.get() == nullptr || git_tree_entry_type(entry.get()) != GIT_OBJECT_COMMIT) return "";
  return git::hex_of(git_tree_entry_id(entry.get()));
}

std::string text_with_pins(const Repository& project, const std::string& tree, const std::string& path) {
  const std::string text = may_hold_pins(path) ? project.read(tree, path).value_or("") : "";
  return text.size() > largest_file_with_pins || has(text, '\0') ? "" : text;
}

bool is_comment(const PinPlace& place) {
  return trim(place.before).starts_with('#') || trim(place.before).starts_with("//");
}

std::vector<PinPlace> names_in(const std::string& file, const std::string& text, size_t first, size_t count,
                               const std::vector<Clone>& clones) {
  const auto lines = lines_of(text);
  std::vector<PinPlace> places;
  for (size_t number = first; number - first < count && number <= lines.size(); ++number) {
    for (auto& place : names_on_line(file, number, lines[number - 1], clones)) {
      if (!is_comment(place)) places.push_back(std::move(place));
    }
  }
  return places;
}

// Without a clone to ask. A checksum has another length or says what it is, and a tag is known by its key.
bool looks_like_pin(const Places& places) {
  static const RE2 checksum(R"((?i)md5|sha-?(1|256|512)|sum\b)", RE2::Latin1);
  static const RE2 key(R"((?i)(^|[^a-z])(tag|rev|revision|ref|commit)["'\s:=(]*$|\.git@$)", RE2::Latin1);
  static const RE2 version(R"(\d[._]\d)", RE2::Latin1);
  const auto is_commit = [](const PinPlace& place) {
    return is_hash(place.name) && place.name.size() != 32 &&
           place.name.find_first_of("abcdef") != std::string::npos;
  };
  if (is_hidden(places[1].file) || RE2::PartialMatch(places[1].before, checksum)) return false;
  return (is_commit(places[0]) && is_commit(places[1])) ||
         (RE2::PartialMatch(places[1].before, key) &&
          (is_commit(places[1]) || RE2::PartialMatch(places[1].name, version)));
}

class PinFinder {
 public:
  PinFinder(const Repository& project, const std::array<std::string, 2>& trees,
            const std::vector<Clone>& clones)
      : project_(project), trees_(trees), clones_(clones) {}

  void read(const std::string& path) {
    const Places links{PinPlace{path, submodule_commit(project_, trees_[0], path)},
                       PinPlace{path, submodule_commit(project_, trees_[1], path)}};
    if (links[0].name.empty() || links[1].name.empty()) return read_text(path);
    const auto copy = users_submodule(project_, trees_[1], path);
    std::optional<Clone> own;
    if (copy) own.emplace(*copy);
    const Clone* clone = clone_for(links, "");
    if (own && (clone == nullptr || !pin_from(links, clone).can_be_followed())) clone = &*own;
    add(pin_from(links, clone));
  }

  // A name that is left over may have moved to another line or another file.
  std::vector<MovedPin> take() {
    for (const Clone& clone : clones_) {
      std::array<std::vector<PinPlace>, 2> named;
      for (const size_t side : {0, 1}) {
        std::copy_if(unpaired_[side].begin(), unpaired_[side].end(), std::back_inserter(named[side]),
                     [&](const PinPlace& place) {
                       return !clone.commit_named(place.name).empty() &&
                              (is_hash(place.name) || clone.is_named_in(place.file + " " + place.before));
                     });
      }
      for (size_t i = 0; i < std::min(named[0].size(), named[1].size()); ++i)
        add(pin_from({named[0][i], named[1][i]}, &clone));
    }
    return std::move(pins_);
  }

 private:
  void read_text(const std::string& path) {
    const std::string before = text_with_pins(project_, trees_[0], path);
    const std::string after = text_with_pins(project_, trees_[1], path);
    for (const Hunk& hunk : hunks_between(before, after)) {
      auto added = names_in(path, after, hunk.new_start, hunk.new_count, clones_);
      for (const PinPlace& old : names_in(path, before, hunk.old_start, hunk.old_count, clones_)) {
        const auto next = std::find_if(added.begin(), added.end(), [&](const PinPlace& place) {
          return trim(place.before) == trim(old.before);
        });
        if (next == added.end()) {
          unpaired_[0].push_back(old);
          continue;
        }
        const Places places{old, *next};
        added.erase(next);
        const Clone* clone = clone_for(places, address_near(places[1], after));
        if (clone != nullptr || looks_like_pin(places)) add(pin_from(places, clone));
      }
      unpaired_[1].insert(unpaired_[1].end(), added.begin(), added.end());
    }
  }

  // A hash tells its repository. Many have a tag "v1.0", so there the address or the name decides.
  [[nodiscard]] const Clone* clone_for(const Places& places, const std::string& address) const {
    const Clone* best = nullptr;
    std::pair<size_t, bool> most{0, false};
    for (const Clone& clone : clones_) {
      size_t found = 0;
      bool has_hash = false;
      for (const PinPlace& place : places) {
        if (clone.commit_named(place.name).empty()) continue;
        ++found;
        has_hash |= is_hash(place.name);
      }
      const bool is_named = clone.is_named_in(places[1].file + " " + places[1].before) ||
                            (contains(address, "/") && clone.is_at(address));
      const bool is_pin = places[1].is_submodule() || looks_like_pin(places);
      if ((has_hash || (found == 2 && (is_named || is_pin)) || (is_named && is_pin)) &&
          std::pair(found, is_named) > most) {
        best = &clone;
        most = {found, is_named};
      }
    }
    return best;
  }

  static MovedPin pin_from(const Places& places, const Clone* clone) {
    MovedPin pin{.places = {std::vector{places[0]}, std::vector{places[1]}}};
    if (clone == nullptr) return pin;
    pin.clone = clone->repository.root();
    pin.commits = {clone->commit_named(places[0].name), clone->commit_named(places[1].name)};
    return pin;
  }

  // One pin may be written in several places.
  void add(MovedPin pin) {
    if (pin.end(0) == pin.end(1)) return;
    const auto same = std::find_if(pins_.begin(), pins_.end(), [&](const MovedPin& other) {
      return other.clone == pin.clone && other.end(0) == pin.end(0) && other.end(1) == pin.end(1);
    });
    if (same == pins_.end()) return pins_.push_back(std::move(pin));
    for (const size_t side : {0, 1}) same->places[side].push_back(pin.places[side][0]);
  }

  const Repository& project_;
  const std::array<std::string, 2>& trees_;
  const std::vector<Clone>& clones_;
  std::array<std::vector<PinPlace>, 2> unpaired_;
  std::vector<MovedPin> pins_;
};

// Comments and workflows name commits too. The pin is in the file, or else on the line, that has the
// dependency's name. Zero for a name that is no pin.
int merit_as_pin(const PinPlace& place, const Clone& clone) {
  const bool is_in_its_file = clone.is_named_in(place.file);
  const bool is_on_its_line = clone.is_named_in(place.before);
  const bool is_found = !clone.commit_named(place.name).empty();
  if (!is_found && (place.name.size() != GIT_OID_HEXSZ || !is_hash(place.name) || !is_in_its_file)) return 0;
  if (place.is_submodule()) return 16;
  return 1 + (is_hidden(place.file) ? 0 : 8) + (is_in_its_file ? 4 : 0) + (is_on_its_line ? 2 : 0) +
         (looks_like_pin({place, place}) ? 1 : 0);
}

}  // namespace

std::vector<MovedPin> moved_pins(const Repository& project, const std::array<std::string, 2>& trees,
                                 const std::vector<Clone>& clones, const Words* files) {
  PinFinder finder(project, trees, clones);
  const Words paths = files != nullptr ? *files : changed_paths(project.handle(), trees[0], trees[1]);
  if (const PartialClone* blobless = project.partial()) {
    Words texts;
    std::copy_if(paths.begin(), paths.end(), std::back_inserter(texts), may_hold_pins);
    for (const auto& tree : trees) blobless->fetch_files(project.handle(), tree, &texts);
  }
  for (const auto& path : paths) {
    if (git::id_at(project.handle(), trees[0], path) != git::id_at(project.handle(), trees[1], path))
      finder.read(path);
  }
  return finder.take();
}

std::string fetch_advice(const Repository& clone, const PinPlace& place) {
  std::string fetch = "fetch --tags origin";
  if (clone.is_shallow()) fetch += " --unshallow";
  if (place.name.size() == GIT_OID_HEXSZ && is_hash(place.name)) fetch += " " + place.name;
  return fmt::format(
      "{} pins {}, which {} lacks. Run this, with a fork's address for origin if it is there: {}", place.file,
      short_id(place.name), clone.root().string(), clone.git_command(fetch));
}

std::string fetch_advice(const MovedPin& pin) {
  return fetch_advice(Repository(pin.clone), pin.places[pin.commits[1].empty() ? 1 : 0].at(0));
}

std::optional<PinPlace> pin_in(const Repository& project, const std::string& tree, const Clone& clone,
                               const std::string& likely_file) {
  std::optional<PinPlace> best;
  int most = 0;
  const auto read = [&](const std::string& file) {
    const std::string text = text_with_pins(project, tree, file);
    auto places = names_in(file, text, 1, text.size(), {clone});
    if (const std::string link = submodule_commit(project, tree, file); !link.empty())
      places = {{file, link}};
    for (const PinPlace& place : places) {
      const int merit = merit_as_pin(place, clone);
      // Of "llvm-info.json" and "amd-llvm-info.json", the plainer is the project's own.
      if (merit < most || merit == 0 || (merit == most && file.size() >= best->file.size())) continue;
      best = place;
      most = merit;
    }
  };
  if (!likely_file.empty()) read(likely_file);
  for (const auto& file : best ? Words{} : setup_files(project, tree)) read(file);
  return best;
}

std::string tree_with_pins(git_repository* store, const std::string& tree, std::vector<PinEdit> edits) {
  // From the end of a line, so that one edit does not shift the next.
  std::sort(edits.begin(), edits.end(),
            [](const PinEdit& a, const PinEdit& b) { return a.place.before.size() > b.place.before.size(); });
  TreeEditor editor(store, tree);
  for (const auto& [place, name] : edits) {
    if (place.is_submodule()) {
      editor.put(place.file, name);
      continue;
    }
    std::string text = editor.text(place.file).value();
    const auto line = size_t(lines_of(text).at(place.line - 1).data() - text.data());
    editor.put(place.file, text.replace(line + place.before.size(), place.name.size(), name));
  }
  return editor.write_tree();
}

Revision commit_with_tree(git_repository* store, const Revision& base, const std::string& tree) {
  const git::Commit parent = git::find_commit(store, git::oid_of(base.id));
  Revision made = base;
  made.tree = tree;
  if (git::hex_of(git_commit_tree_id(parent.get())) == tree) return made;
  git_oid id;
  git::check(git_commit_create_v(&id, store, nullptr, git_commit_author(parent.get()),
                                 git_commit_committer(parent.get()), nullptr, base.message.c_str(),
                                 git::find_tree(store, git::oid_of(tree)).get(), 1, parent.get()),
             "write a commit to the workspace");
  made.id = git::hex_of(&id);
  made.parents = {base.id};
  return made;
}

}  // namespace bisect
