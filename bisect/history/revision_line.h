// The revisions that a search moves along: commits, or installed releases.
#pragma once

#include <limits>
#include <set>

#include "bisect/history/route.h"

namespace bisect {

class RevisionLine {
 public:
  static constexpr size_t all = std::numeric_limits<size_t>::max();

  virtual ~RevisionLine() = default;

  [[nodiscard]] virtual Revision revision(const std::string& id) const = 0;
  [[nodiscard]] virtual Route route(const Revision& good, const Revision& bad) const = 0;

  // Up to `count` revisions, nearest first.
  [[nodiscard]] virtual std::vector<Revision> before(const Revision& revision, size_t count) const = 0;
  [[nodiscard]] virtual std::vector<Revision> after(const Revision& revision, size_t count) const = 0;

  [[nodiscard]] virtual Words oldest_first(const std::set<std::string>& ids) const = 0;

  // Null for releases.
  [[nodiscard]] virtual const Repository* repository() const { return nullptr; }
};

class CommitLine : public RevisionLine {
 public:
  // `tip` bounds `after`.
  CommitLine(Repository repository, std::string tip)
      : repository_(std::move(repository)), tip_(std::move(tip)) {}

  [[nodiscard]] Revision revision(const std::string& id) const override { return repository_.commit(id); }
  [[nodiscard]] Route route(const Revision& good, const Revision& bad) const override {
    return route_between(repository_, good.id, bad.id);
  }
  [[nodiscard]] std::vector<Revision> before(const Revision& revision, size_t count) const override {
    return repository_.ancestors(revision.id, count);
  }
  [[nodiscard]] std::vector<Revision> after(const Revision& revision, size_t count) const override;
  [[nodiscard]] Words oldest_first(const std::set<std::string>& ids) const override;
  [[nodiscard]] const Repository* repository() const override { return &repository_; }

 private:
  Repository repository_;
  std::string tip_;
};

class ReleaseLine : public RevisionLine {
 public:
  // Oldest first.
  explicit ReleaseLine(std::vector<Revision> releases) : releases_(std::move(releases)) {}

  [[nodiscard]] Revision revision(const std::string& id) const override { return releases_.at(index_of(id)); }
  [[nodiscard]] Route route(const Revision& good, const Revision& bad) const override;
  [[nodiscard]] std::vector<Revision> before(const Revision& revision, size_t count) const override;
  [[nodiscard]] std::vector<Revision> after(const Revision& revision, size_t count) const override;
  [[nodiscard]] Words oldest_first(const std::set<std::string>& ids) const override;

 private:
  [[nodiscard]] size_t index_of(const std::string& id) const;

  std::vector<Revision> releases_;
};

// The places at which to look for a change beyond a revision, ever farther from it.
class Strides {
 public:
  // A far build costs little more than a near one, so costly probes take longer strides.
  Strides(const RevisionLine& line, Revision start, bool backward, bool is_costly)
      : line_(line),
        start_(std::move(start)),
        backward_(backward),
        growth_(is_costly ? 8 : 2),
        distance_(is_costly ? 8 : 1) {}

  // Nothing once the end of the history has been given.
  std::optional<Revision> next();

 private:
  const RevisionLine& line_;
  Revision start_;
  bool backward_;
  size_t growth_;
  size_t distance_;
  size_t reached_ = 0;
};

}  // namespace bisect
