#pragma once

#include <array>
#include <span>
#include <utility>

#include "array/apply.h"
#include "ops/registry/held_arguments.h"
#include "ops/registry/signature_check.h"

// Joins a plain C++ function to a signature's parameters, by position.
namespace nd {

using OpFunction = void (*)(const Arguments& arguments, Arrays& results);

/// A function, with what a row's signature is checked against when it is compiled.
struct Binding {
  constexpr operator OpFunction() const { return function; }

  OpFunction function;
  std::span<const CppParameter> parameters;
  /// How many parameters at the signature's end are read by a wrapper around the function.
  size_t wrapped = 0;
  /// Those of the function that stands in during inference, if there is one.
  std::span<const CppParameter> infer_parameters;
};

namespace binding {

inline void append(Arrays& results, NDArray&& result) { results.push_back(std::move(result)); }
inline void append(Arrays& results, Arrays&& several) { results = std::move(several); }

/// Not inlined, so that all functions of one C++ type share it.
template <class Returned, class... Parameters, size_t... kIndex>
[[gnu::noinline]] void call(const Arguments& arguments, Arrays& results,
                            Returned (*function)(Parameters...), std::index_sequence<kIndex...>) {
  HeldArguments held(arguments);
  append(results, function(held.get<std::remove_cvref_t<Parameters>>(kIndex)...));
}

template <class Returned, class... Parameters>
[[gnu::always_inline]] inline void call(Returned (*function)(Parameters...),
                                        const Arguments& arguments, Arrays& results) {
  static_assert(sizeof...(Parameters) <= HeldArguments::kMaxCount);
  call(arguments, results, function, std::index_sequence_for<Parameters...>());
}

template <auto kFunction>
void run(const Arguments& arguments, Arrays& results) {
  call(kFunction, arguments, results);
}

template <auto kFunction, auto kInfer>
void run_or_infer(const Arguments& arguments, Arrays& results) {
  if (inferring()) return call(kInfer, arguments, results);
  call(kFunction, arguments, results);
}

template <class... Parameters>
inline constexpr std::array<CppParameter, sizeof...(Parameters)> kParameters{
    cpp_parameter<std::remove_cvref_t<Parameters>>()...};

template <class Returned, class... Parameters>
constexpr std::span<const CppParameter> parameters_of(Returned (* /*function*/)(Parameters...)) {
  return kParameters<Parameters...>;
}

}  // namespace binding

/// Makes an op of a plain function whose parameters are the signature's, in order. A last one of
/// type Arguments stands for all the rest, which the function then finds by name.
template <auto kFunction>
inline constexpr Binding bind{binding::run<kFunction>, binding::parameters_of(kFunction)};

/// The same, with a function that gives the results' types during inference. That one takes as
/// many of the first parameters as it needs.
template <auto kFunction, auto kInfer>
inline constexpr Binding bind_with_infer{binding::run_or_infer<kFunction, kInfer>,
                                         binding::parameters_of(kFunction), 0,
                                         binding::parameters_of(kInfer)};

}  // namespace nd
