// The one place that decides `verified`.
//
// A search rests on incremental builds, transplants, marks and remembered verdicts, and no list of what could
// make those wrong is complete. So it only makes a claim. Here the revisions of that claim are built anew
// (sides.h) and tested in turns (trial.h), and nothing that the search saw is looked at. Whatever is missing
// or doubtful is an objection.
#pragma once

#include "src/prove/trial.h"

namespace bisect {

// What holds a trial: `hold_trial`, in this process or on one worker of a fleet.
class Trials {
 public:
  virtual ~Trials() = default;
  virtual Trial hold(const Claim& claim) = 0;
};

struct Objection {
  std::string reason;  // a sentence
  Trial trial;
  std::optional<size_t> side;  // the one that did not behave as claimed, if that is the reason
};

class Proof;
using Ruling = std::variant<Proof, Objection>;

// `bad_end` is where the failure that is sought was seen, unless that build cannot have been stale. A stale
// one could show a failure that was mended long ago, whose cause would be proven just as well.
Ruling prove(const Claim& claim, const std::optional<Revision>& bad_end, Trials& trials);

class Proof {
 public:
  // The bad end's side comes last, if it was tried.
  [[nodiscard]] const Trial& trial() const { return trial_; }

  // Calls the finding verified, or its two steps if it has those.
  void vouch_for(FindingRecord& record) const;

 private:
  explicit Proof(Trial trial) : trial_(std::move(trial)) {}
  friend Ruling prove(const Claim&, const std::optional<Revision>&, Trials&);

  Trial trial_;
};

inline const Trial& trial_behind(const Ruling& ruling) {
  const auto* proof = std::get_if<Proof>(&ruling);
  return proof != nullptr ? proof->trial() : std::get<Objection>(ruling).trial;
}

}  // namespace bisect
