#include "program/program.h"

#include <algorithm>
#include <unordered_map>

#include "array/apply.h"
#include "array/copy.h"
#include "core/error.h"
#include "program/executable.h"
#include "program/trace.h"

namespace nd {
namespace {

/// What stands for each of a program's values in one replay.
class Replayed {
 public:
  void set(const NDArray& traced, const NDArray& value) {
    values_[&traced.header()] = value;
    by_buffer_.emplace(traced.buffer(), &traced);
  }

  NDArray at(const NDArray& traced) const {
    if (!traced || !traced.buffer()->is_placeholder) return traced;
    const auto found = values_.find(&traced.header());
    return found != values_.end() ? found->second : unrecorded_view(traced);
  }

 private:
  /// A view that no primitive made passes no gradient, here as in an eager call.
  NDArray unrecorded_view(const NDArray& traced) const {
    const auto [first, last] = by_buffer_.equal_range(traced.buffer());
    const auto width = static_cast<ptrdiff_t>(size_of(traced.dtype()));
    for (auto each = first; each != last; ++each) {
      const NDArray& known = *each->second;
      if (known.dtype() != traced.dtype()) continue;
      const NDArray& value = values_.at(&known.header());
      const auto bytes = static_cast<ptrdiff_t>(traced.header().offset - known.header().offset);
      if (bytes == 0 && is_laid_out_as(known, traced)) return value.alias();
      if (is_laid_out_as(known, value) && (known.is_whole_buffer() || std::next(first) == last)) {
        return value.view(traced.shape(), traced.strides(), bytes / width);
      }
    }
    fail(ErrorCode::kInternal, "a view of a traced array cannot be made again");
  }

  std::unordered_map<const NDArray::Header*, NDArray> values_;
  std::unordered_multimap<const Buffer*, const NDArray*> by_buffer_;
};

}  // namespace

Program::Program() = default;
Program::~Program() = default;

Ref<Executable> Program::executable_for(ArraySpan inputs) {
  if (std::ranges::equal(inputs, parameters, is_laid_out_as)) {
    if (!executable_) executable_ = Executable::compile(*this);
    return executable_;
  }
  if (!variant_ || !std::ranges::equal(inputs, variant_->parameters, is_laid_out_as)) {
    const Evaluation apart;
    Trace trace(Trace::Kind::kBody);
    Arrays arguments;
    for (const NDArray& x : inputs) arguments.push_back(trace.parameter_like(x));
    variant_ = trace.finish(replay(*this, arguments));
  }
  return variant_->executable_for(inputs);
}

void add_streams(Streams& streams, const Streams& more) {
  for (RandomStream* stream : more) {
    if (std::ranges::find(streams, stream) == streams.end()) streams.push_back(stream);
  }
}

Arrays replay(const Program& body, ArraySpan arguments) {
  return replay(body, arguments,
                [](const Primitive& step, ArraySpan inputs) { return apply_many(step, inputs); });
}

Arrays replay(const Program& body, ArraySpan arguments, StepReplayer replayer) {
  Replayed values;
  for (size_t i = 0; i < arguments.size(); ++i) values.set(body.parameters[i], arguments[i]);
  const auto value_of = [&](const NDArray& traced) {
    if (traced && !traced.buffer()->is_placeholder) Trace::adopt_constant(traced);
    return values.at(traced);
  };
  for (const TracedStep& step : body.steps) {
    Arrays inputs;
    for (const NDArray& x : step.inputs) inputs.push_back(value_of(x));
    const Setting label(context.label, step.label.get());
    try {
      // Other strides may allow no such view.
      if (step.primitive.is_view() && step.primitive.view(inputs).empty()) {
        inputs.back() = copy(inputs.back());
      }
      const Arrays outputs = replayer(step.primitive, inputs);
      for (size_t i = 0; i < step.outputs.size(); ++i) values.set(step.outputs[i], outputs[i]);
    } catch (...) {
      rethrow_in(step.label.get());
    }
  }
  Arrays results;
  for (const NDArray& x : body.results) results.push_back(value_of(x));
  return results;
}

}  // namespace nd
