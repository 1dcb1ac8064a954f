#include "primitives/control/call.h"

#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "primitives/backward.h"
#include "primitives/gradients/pass.h"
#include "primitives/random/states.h"

namespace nd {
namespace {

constexpr TraitsByEffect kCall = traits_by_effect("eager call");

struct Call {
  const Traits& traits;
  ArrayFunction function;
  Types types;
  HeldStreams held;
  size_t written_count;

  Types infer(ArraySpan) const {
    Types all = types;
    if (!(*held).empty()) all.push_back(states_type(*held));
    return all;
  }

  Arrays run(ArraySpan inputs) const {
    const NDArray states = (*held).empty() ? NDArray() : states_of(*held);
    Arrays results = function(inputs);
    const auto has_type = [](const NDArray& y, const Type& type) {
      return y && y.dtype() == type.dtype && y.shape() == type.shape;
    };
    if (!std::ranges::equal(results, types, has_type)) {
      fail(ErrorCode::kTrace, "its results' shapes depend on the elements of its arguments");
    }
    for (NDArray& y : results) y = y.is_whole_buffer() ? y.alias() : copy_elements(y);
    if (states) results.push_back(states);
    return results;
  }

  NDArray vjp(const Backward& b) const {
    return gradient_among(b, [&] { return gradients_by_calling(function, *held, b); });
  }
  bool writes(size_t input) const { return input < written_count; }
  Streams streams() const { return *held; }
};

}  // namespace

Arrays call_eagerly(ArrayFunction function, ArraySpan inputs, const Types& types,
                    const Streams& streams, size_t written_count) {
  const Effect effect = written_count > 0 ? Effect::kWrites
                        : streams.empty() ? Effect::kMayFail
                                          : Effect::kRandom;
  Arrays results = apply_many(
      Call{kCall[static_cast<size_t>(effect)], std::move(function), types, streams, written_count},
      inputs);
  results.resize(types.size());
  return results;
}

NDArray gradient_among(const Backward& b, FunctionRef<Arrays()> all) {
  // Any element may reach any other.
  if (b.pass().is_probe()) return scalar(NAN, b.input(b.index()).dtype());
  if (b.memo().empty()) b.memo() = all();
  return b.memo()[b.index()];
}

Arrays at_places(const std::vector<bool>& places, ArraySpan arrays) {
  Arrays spaced(places.size());
  for (size_t i = 0, next = 0; i < places.size(); ++i) {
    if (places[i]) spaced[i] = arrays[next++];
  }
  return spaced;
}

Arrays pull_back(FunctionRef<Arrays(ArraySpan)> function, ArraySpan inputs,
                 const std::vector<bool>& wanted, ArraySpan cotangents, BackwardMode mode) {
  Tape tape;
  Arrays arguments(inputs.begin(), inputs.end());
  Arrays targets;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (wanted[i]) targets.push_back(arguments[i] = tape.watch(inputs[i]));
  }
  const Arrays results = function(arguments);
  return backward(tape, results, cotangents, targets, mode);
}

Arrays gradients_by_calling(const ArrayFunction& function, const Streams& streams,
                            const Backward& b) {
  const std::vector<bool>& wanted = b.entry().followed;
  Arrays all = b.inputs();
  std::vector<bool> has_cotangent;
  for (const NDArray& cotangent : b.grads()) {
    has_cotangent.push_back(static_cast<bool>(cotangent));
    if (cotangent) all.push_back(cotangent);
  }
  if (!streams.empty()) all.push_back(b.entry().outputs.back());
  Types types;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i]) types.push_back(type_of(b.input(i)));
  }
  const auto pull = [=, held = HeldStreams(streams), mode = b.pass().mode()](ArraySpan values) {
    std::optional<Rewound> rewound;
    if (!(*held).empty()) rewound.emplace(*held, values.back());
    Arrays cotangents;
    size_t next = wanted.size();
    for (bool has : has_cotangent) cotangents.push_back(has ? values[next++] : NDArray());
    return pull_back(function, {values.data(), wanted.size()}, wanted, cotangents, mode);
  };
  return at_places(wanted, call_eagerly(pull, all, types));
}

Arrays replay_from(NDArray& states, const Streams& streams, const Program& body,
                   ArraySpan arguments) {
  return replay(body, arguments, [&](const Primitive& primitive, ArraySpan inputs) {
    const bool draws = states && !primitive.streams().empty();
    return draws ? apply_from(states, streams, primitive, inputs) : apply_many(primitive, inputs);
  });
}

void require_replayable(const Program& body) {
  if (body.effect != Effect::kWrites) return;
  fail(ErrorCode::kGradient,
       "a loop or branch that overwrites an array which it did not make has no gradient");
}

}  // namespace nd
