#include "call_search.h"

#include <algorithm>
#include <cctype>

#include "examples.h"

namespace nd {

CallSearch::CallSearch(const RegisteredOp& op)
    : op_(op),
      // The extra zeros make most arguments tame.
      maker_([this](size_t limit) { return engine_() % 4 == 0 ? 0 : engine_() % limit; },
             ArgumentMaker::Sizes::kSmall),
      example_count_(example_calls(op).size()) {}

Call CallSearch::next() {
  // An op may use up a list, so its examples are made afresh.
  if (tries_++ < example_count_) return last_ = example_calls(op_)[tries_ - 1];
  const Schema& schema = op_.schema();
  const std::vector<Call>& parents = accepted_.empty() ? refused_ : accepted_;
  if (parents.empty() || schema.parameters.empty() || engine_() % 3 == 0) {
    if (example_count_ == 0 || engine_() % 2 == 0) return last_ = maker_.arguments_for(schema);
    last_ = example_calls(op_)[engine_() % example_count_];
    // With few arguments, little can vary and still be right.
    if (engine_() % (last_.size() * last_.size()) == 0) return last_;
  } else {
    // Later calls have come further.
    const size_t first = engine_() % parents.size();
    last_ = parents[std::max<size_t>(first, engine_() % parents.size())];
  }
  do {
    maker_.vary(schema, last_, engine_() % last_.size());
  } while (engine_() % 3 == 0);
  return last_;
}

void CallSearch::note_acceptance(const Arrays& results) {
  if (!results.empty() && results[0] && results[0].size() == 0) {
    return note_refusal("an empty result");
  }
  accepted_.push_back(last_);
}

void CallSearch::note_refusal(std::string_view message) {
  // What was expected tells the checks apart; the rest only repeats the arguments.
  std::string kind(message.substr(0, message.find(", got")));
  std::erase_if(kind, [](unsigned char letter) { return std::isalpha(letter) == 0; });
  if (refusals_.insert(kind).second) refused_.push_back(last_);
}

}  // namespace nd
