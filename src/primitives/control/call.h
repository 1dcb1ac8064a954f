#pragma once

#include <array>
#include <functional>

#include "array/tape.h"
#include "primitives/backward.h"
#include "program/program.h"

// What the primitives that run other primitives share. One that uses random streams gives, as a
// further last result, the states that it began with.
namespace nd {

using ArrayFunction = std::function<Arrays(ArraySpan)>;

/// Traits of one name, by effect.
using TraitsByEffect = std::array<Traits, static_cast<size_t>(Effect::kWrites) + 1>;

constexpr TraitsByEffect traits_by_effect(const char* name) {
  TraitsByEffect all{};
  for (size_t i = 0; i < all.size(); ++i) all[i] = {.name = name, .effect = static_cast<Effect>(i)};
  return all;
}

/// One step that calls the function eagerly in each run, for code that must read the elements of
/// its inputs. It may draw from the streams, which it keeps alive, and write the first few inputs.
Arrays call_eagerly(ArrayFunction function, ArraySpan inputs, const Types& types,
                    const Streams& streams = {}, size_t written_count = 0);

/// A `vjp` for such a primitive: `all` gives the gradients of all its inputs at once.
NDArray gradient_among(const Backward& b, FunctionRef<Arrays()> all);

/// All gradients of a step, by calling its function again under a tape, in each run.
Arrays gradients_by_calling(const ArrayFunction& function, const Streams& streams,
                            const Backward& b);

/// The gradients of a function's results times the cotangents, which may be null, for those inputs
/// that are `wanted`.
Arrays pull_back(FunctionRef<Arrays(ArraySpan)> function, ArraySpan inputs,
                 const std::vector<bool>& wanted, ArraySpan cotangents, BackwardMode mode);

/// The arrays in order at the places that are set, and null at the others.
Arrays at_places(const std::vector<bool>& places, ArraySpan arrays);

/// Replays a body that draws from `states`, and moves those on, if there are any.
Arrays replay_from(NDArray& states, const Streams& streams, const Program& body,
                   ArraySpan arguments);

/// A body that overwrites what it did not make cannot be run again for its gradient.
void require_replayable(const Program& body);

}  // namespace nd
