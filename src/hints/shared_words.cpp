#include "src/hints/shared_words.h"

#include <re2/re2.h>

namespace bisect {
namespace {

// Each use of a word gives the commits that share it this much belief, beside the 1 that all have without it.
constexpr double weight_of_use = 0.02;
constexpr double uses_that_count = 5;
constexpr size_t bytes_read_of_input = 1 << 20;
constexpr size_t bytes_read_of_message = 200;

// "SimplifyCFG" gives "simplifycfg" and "simplify". Shorter words are shared by chance.
Words words_in(std::string_view text) {
  static const RE2 word("([A-Za-z][A-Za-z0-9]{3,})", RE2::Latin1);
  static const RE2 part("([A-Z]?[a-z]{4,})", RE2::Latin1);
  Words words;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string whole; RE2::FindAndConsume(&rest, word, &whole);) {
    words.push_back(lower_case(whole));
    re2::StringPiece inside(whole);
    for (std::string piece; RE2::FindAndConsume(&inside, part, &piece);) {
      if (piece != whole) words.push_back(lower_case(piece));
    }
  }
  return words;
}

}  // namespace

SharedWords::SharedWords(const Needs& needs, const std::string& failure) {
  for (const auto& input : needs.inputs) {
    for (const auto& word : words_in(std::string_view(input).substr(0, bytes_read_of_input)))
      weights_[word] = std::min(weights_[word] + weight_of_use, uses_that_count * weight_of_use);
  }
  Words apt = words_in(failure);
  for (const auto& command : needs.commands) {
    for (const auto& argument : command)
      append(apt, argument.starts_with('-') ? words_in(argument) : Words{});
  }
  static const RE2 plain_english(
      "with(out)?|this|that|these|than|then|from|into|have|many|more|only|must|when|error|exception|threw");
  std::erase_if(apt, [](const std::string& word) { return RE2::FullMatch(word, plain_english); });
  apt_.insert(apt.begin(), apt.end());
  for (const auto& word : apt_) weights_[word] = uses_that_count * weight_of_use;
}

void SharedWords::read(size_t step, const Words& paths, const std::string& message) {
  ++steps_read_;
  for (const auto& word : words_in(std::string_view(message).substr(0, bytes_read_of_message))) {
    if (apt_.contains(word)) steps_[word].insert(step);
  }
  for (const auto& path : paths) {
    for (const auto& word : words_in(path)) {
      if (weights_.contains(word)) steps_[word].insert(step);
    }
  }
}

void SharedWords::weigh(std::vector<Clues>& clues) const {
  // However many words there are, they move no more than half of the belief.
  double total = 0;
  for (const auto& [word, steps] : steps_) total += weights_.at(word);
  for (const auto& [word, steps] : steps_) {
    const double gain = weights_.at(word) / std::max(1.0, total) * double(steps_read_) / double(steps.size());
    for (const size_t step : steps) {
      // A sweeping change shares many words, so only its best one counts.
      if (gain > clues[step].gain_from_word)
        std::tie(clues[step].shared_word, clues[step].gain_from_word) = std::pair(word, gain);
    }
  }
}

}  // namespace bisect
