#include "primitives/control/loop.h"

#include "array/apply.h"
#include "core/error.h"
#include "primitives/batch.h"
#include "primitives/control/call.h"
#include "primitives/control/loop_task.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/gradients/pass.h"
#include "primitives/random/states.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

constexpr TraitsByEffect kScan = traits_by_effect("scan");
constexpr TraitsByEffect kWhile = traits_by_effect("whileLoop");

Arrays part_of(ArraySpan arrays, size_t first, size_t end) {
  return {arrays.begin() + first, arrays.begin() + end};
}

void append(Arrays& arrays, ArraySpan more) {
  arrays.insert(arrays.end(), more.begin(), more.end());
}

/// The gradients of a scan: it runs again to stack the carry of each turn, and then a scan in the
/// other direction takes each turn's gradient.
class ScanGradient {
 public:
  ScanGradient(const LoopShape& loop, const Backward& b)
      : loop_(loop),
        b_(b),
        captures_(loop.carry_count + loop.sliced_count),
        wanted_(b.entry().followed) {
    for (size_t i = 0; i < loop.carry_count; ++i) wanted_[i] = is_inexact(b.input(i).dtype());
  }

  Arrays all() const {
    Arrays xs = turns();
    const size_t first_cotangent = xs.size();
    for (size_t i = loop_.carry_count; i < loop_.body->results.size(); ++i) {
      if (b_.grad(i)) xs.push_back(b_.grad(i));
    }
    Arrays sums;
    for (size_t i = 0; i < wanted_.size(); ++i) {
      if (!is_summed(i)) continue;
      const NDArray& x = b_.input(i);
      // A long float32 sum would lose its later terms.
      const DType wide = is_complex(x.dtype()) ? DType::kComplex128 : DType::kFloat64;
      const DType dtype = i < captures_ ? x.dtype() : wide;
      sums.push_back(i < captures_ && b_.grad(i) ? b_.grad(i) : filled(x.shape(), 0.0, dtype));
    }
    const Arrays results = scan(sums, xs, loop_.length, !loop_.is_reversed, [&](ArraySpan given) {
      return turn({given.data(), sums.size()}, {given.data() + sums.size(), xs.size()},
                  first_cotangent);
    });
    Arrays gradients(wanted_.size());
    for (size_t i = 0, sum = 0, stack = sums.size(); i < wanted_.size(); ++i) {
      if (wanted_[i]) gradients[i] = results[is_summed(i) ? sum++ : stack++];
    }
    return gradients;
  }

 private:
  const Streams& streams() const { return loop_.body->streams; }
  /// Whether an input's gradient is part of the carry, rather than stacked.
  bool is_summed(size_t i) const { return wanted_[i] && (i < loop_.carry_count || i >= captures_); }

  Arrays with_captures(Arrays arguments) const {
    append(arguments, part_of(b_.inputs(), captures_, wanted_.size()));
    return arguments;
  }

  /// What each turn began with: its carry, its slices, and the states of any streams.
  Arrays turns() const {
    const size_t count = loop_.carry_count;
    Arrays carry = part_of(b_.inputs(), 0, count);
    if (!streams().empty()) carry.push_back(b_.entry().outputs.back());
    Arrays xs = part_of(b_.inputs(), count, captures_);
    if (carry.empty()) return xs;
    const Arrays results = scan(carry, xs, loop_.length, loop_.is_reversed, [&](ArraySpan given) {
      Arrays arguments = part_of(given, 0, count);
      append(arguments, part_of(given, carry.size(), given.size()));
      NDArray states = streams().empty() ? NDArray() : given[count];
      Arrays next = replay_from(states, streams(), *loop_.body, with_captures(arguments));
      next.resize(count);
      if (states) next.push_back(states);
      append(next, part_of(given, 0, carry.size()));
      return next;
    });
    Arrays stacks = part_of(results, carry.size(), results.size());
    stacks.insert(stacks.begin() + count, xs.begin(), xs.end());
    return stacks;
  }

  Arrays turn(ArraySpan sums, ArraySpan slices, size_t next_cotangent) const {
    Arrays cotangents(loop_.body->results.size());
    size_t sum = 0;
    for (size_t i = 0; i < cotangents.size(); ++i) {
      if (i < loop_.carry_count && wanted_[i]) cotangents[i] = sums[sum++];
      if (i >= loop_.carry_count && b_.grad(i)) cotangents[i] = slices[next_cotangent++];
    }
    NDArray states = streams().empty() ? NDArray() : slices[captures_];
    const auto body = [&](ArraySpan given) {
      return replay_from(states, streams(), *loop_.body, given);
    };
    const Arrays gradients =
        at_places(wanted_, pull_back(body, with_captures(part_of(slices, 0, captures_)), wanted_,
                                     cotangents, b_.pass().mode()));
    Arrays next;
    Arrays stacked;
    for (size_t i = 0; i < wanted_.size(); ++i) {
      if (!wanted_[i]) continue;
      (is_summed(i) ? next : stacked)
          .push_back(i < captures_ ? gradients[i] : sums[sum++] + gradients[i]);
    }
    append(next, stacked);
    return next;
  }

  const LoopShape& loop_;
  const Backward& b_;
  size_t captures_;  // the first input that is one
  std::vector<bool> wanted_;
};

/// The number of turns is not known ahead, so its gradient takes them one by one under a tape.
ArrayFunction unrolled_while(const LoopShape& loop) {
  return [loop](ArraySpan inputs) {
    Arrays values(inputs.begin(), inputs.end());
    while (*values[0].data<bool>()) std::ranges::copy(replay(*loop.body, values), values.begin());
    values.resize(loop.carry_count);
    return values;
  };
}

struct Loop {
  const Traits& traits;
  LoopShape loop;

  Types infer(ArraySpan) const {
    Types types;
    for (const NDArray& y : loop.body->results) {
      const bool is_stacked = types.size() >= loop.carry_count;
      types.push_back({y.dtype(), is_stacked ? Shape{loop.length} + y.shape() : y.shape()});
    }
    if (!streams().empty()) types.push_back(states_type(streams()));
    return types;
  }
  std::unique_ptr<Task> task(ArraySpan inputs) const { return make_loop_task(loop, inputs); }
  Arrays run(ArraySpan inputs) const { return task(inputs)->run(inputs, infer(inputs)); }

  NDArray vjp(const Backward& b) const {
    require_replayable(*loop.body);
    return gradient_among(b, [&] {
      return loop.is_while ? gradients_by_calling(unrolled_while(loop), streams(), b)
                           : ScanGradient(loop, b).all();
    });
  }

  /// Examples that end at different turns, or that draw, run one after another.
  Arrays batch(const Batch& batch) const {
    if (loop.is_while || loop.body->effect > Effect::kMayFail) return {};
    const size_t captures = loop.carry_count + loop.sliced_count;
    Arrays carry;
    Arrays xs;
    for (size_t i = 0; i < captures; ++i) {
      if (i < loop.carry_count) carry.push_back(batch.full(i));
      if (i >= loop.carry_count)
        xs.push_back(batch.varies(i) ? swap_axes(batch.input(i), 0, 1) : batch.input(i));
    }
    Arrays results = scan(carry, xs, loop.length, loop.is_reversed, [&](ArraySpan given) {
      const Vectorizer vectorizer(batch.size());
      Arrays arguments;
      for (size_t i = 0; i < batch.input_count(); ++i) {
        const NDArray& x = i < captures ? given[i] : batch.input(i);
        arguments.push_back(i < loop.carry_count || batch.varies(i) ? vectorizer.enter(x) : x);
      }
      Arrays next = replay(*loop.body, arguments);
      for (NDArray& y : next) y = vectorizer.leave(y);
      return next;
    });
    for (size_t i = loop.carry_count; i < results.size(); ++i)
      results[i] = swap_axes(results[i], 0, 1);
    return results;
  }

  bool writes(size_t input) const {
    return input < loop.body->is_written.size() && loop.body->is_written[input];
  }
  Streams streams() const { return loop.body->streams; }
  std::vector<Program*> programs() const { return {loop.body.get()}; }
};

}  // namespace

LoopTrace::LoopTrace(ArraySpan carry, ArraySpan xs)
    : inputs_(carry.begin(), carry.end()), carry_count_(carry.size()) {
  append(inputs_, xs);
  for (const NDArray& x : carry) parameters_.push_back(trace_.parameter(type_of(x)));
  for (const NDArray& x : xs)
    parameters_.push_back(trace_.parameter_like(NDArray::example_of(x, 0)));
}

Arrays LoopTrace::finish_scan(const Arrays& results, int64_t length, bool reverse) {
  return finish(results, length, reverse, false);
}

Arrays LoopTrace::finish_while(const Arrays& results, int64_t max_iterations) {
  return finish(results, max_iterations, false, true);
}

Arrays LoopTrace::finish(const Arrays& results, int64_t length, bool reverse, bool is_while) {
  for (size_t i = 0; i < carry_count_; ++i) {
    const NDArray& before = inputs_[i];
    const bool same_dtype = results[i].dtype() == before.dtype();
    if (same_dtype && results[i].shape() == before.shape()) continue;
    fail(same_dtype ? ErrorCode::kShape : ErrorCode::kDType, "expected loop variable ",
         i - is_while, " to stay ", describe(before), ", got ", describe(results[i]));
  }
  const LoopShape loop{trace_.finish(results),
                       carry_count_,
                       inputs_.size() - carry_count_,
                       length,
                       reverse,
                       is_while};
  for (size_t i = 0; i < carry_count_; ++i) {
    if (!loop.body->is_written[i] || inputs_[i].is_contiguous()) continue;
    fail(ErrorCode::kTrace,
         "a loop variable that the body overwrites must be contiguous: pass a copy");
  }
  append(inputs_, trace_.captures());
  const Effect effect = std::max(loop.body->effect, is_while ? Effect::kMayFail : Effect::kNone);
  Arrays outputs =
      apply_many(Loop{(is_while ? kWhile : kScan)[static_cast<size_t>(effect)], loop}, inputs_);
  outputs.resize(results.size());
  return outputs;
}

Arrays scan(ArraySpan carry, ArraySpan xs, int64_t length, bool reverse,
            FunctionRef<Arrays(ArraySpan parameters)> body) {
  LoopTrace trace(carry, xs);
  return trace.finish_scan(body(trace.parameters()), length, reverse);
}

}  // namespace nd
