#pragma once

#include <optional>
#include <vector>

#include "ops/registry/arguments.h"

namespace nd::nd4j {

/// One call of an ND4J op: its inputs, and its lists of integers (iArgs), doubles (tArgs), bools
/// (bArgs) and dtypes (dArgs).
///
/// A getter without a fallback fails if its item is missing. The call is refused if a list goes on
/// past the last item that the op has read, so nothing is ignored by accident.
///
/// Inference runs the op on inputs that have no data, and perhaps sizes that are kUnknown. Reading
/// an input of unknown rank throws ShapeNotKnown, and the results then have the dtypes of gives().
class OpCall {
 public:
  /// What an input must have, or else reading it throws ShapeNotKnown.
  enum class Needs : uint8_t { kRank, kSizes, kImpossible };

  OpCall(const Arguments& arguments, Needs needs);

  size_t input_count() const { return inputs_.size(); }
  bool has(size_t input) const { return input < inputs_.size(); }
  const NDArray& operator[](size_t input);
  /// Null if there are not that many.
  NDArray optional(size_t input);
  /// The inputs from that one on, of which there must be some.
  Arrays inputs(size_t first = 0);
  /// It never throws ShapeNotKnown, and so may come before gives().
  DType dtype_of(size_t input);
  /// The elements of an input that holds whole numbers. Throws ShapeNotKnown without them.
  Dims integers_in(size_t input);
  int64_t integer_in(size_t input);
  /// The same for sizes, which are kUnknown where inference has not got them.
  Dims shape_in(size_t input);
  int64_t size_in(size_t input);
  /// False if the rank is unknown.
  bool is_scalar(size_t input) const;

  size_t i_count() const { return i_args_.size(); }
  int64_t i(size_t index);
  int64_t i(size_t index, int64_t fallback);
  /// The iArgs from `first` on: exactly `count` of them, or else all.
  Dims ints(size_t first = 0, std::optional<size_t> count = {});
  /// The elements of that input if there is one, and otherwise ints(first).
  Dims ints_or_input(size_t first, size_t input);
  Dims shape_or_input(size_t first, size_t input);

  size_t t_count() const { return t_args_.size(); }
  double t(size_t index);
  double t(size_t index, double fallback);

  size_t b_count() const { return b_args_.size(); }
  bool b(size_t index, bool fallback = false);

  /// For an op that may give any dtype: the first dArg, or else the dtype of the array or variable
  /// that receives the result, or else the fallback. It also calls gives() with that.
  DType result_dtype(DType fallback);
  /// The first dArg alone.
  std::optional<DType> d();

  /// Only for a row with kRandom.
  RandomStream& stream() const;
  /// For a row with kSeeded: the stream that it is given, or else that of the seeds in its iArgs.
  Ref<RandomStream> seeded_stream();

  /// States the results' dtypes, for when inference cannot finish. An op needs this, before it
  /// reads an input, unless it has one result of its first input's dtype or of its row's flag.
  void gives(std::initializer_list<DType> dtypes) { gives_ = dtypes; }
  void gives(int64_t count, DType dtype);
  /// The dtypes that a file states for the results, if it does.
  const std::vector<DType>& stated_dtypes() const { return stated_; }
  /// The number of results that a file states, or else this one, which must be known.
  int64_t result_count(int64_t fallback) const;
  /// The results as far as they are known without running the op.
  Arrays results_without_rank() const;

  void check_all_read() const;

 private:
  enum List : uint8_t { kInputs, kIArgs, kTArgs, kBArgs, kDArgs };

  size_t length(List list) const;
  /// Notes that an item is read, and tells whether it is there.
  bool read(List list, size_t index);
  void require(List list, size_t index);

  const Arguments& arguments_;
  Needs needs_;
  Arrays inputs_;
  Dims i_args_;
  std::vector<double> t_args_;
  Dims b_args_;
  std::vector<DType> d_args_;
  std::vector<DType> stated_;
  std::vector<DType> gives_;
  size_t read_[kDArgs + 1] = {};
};

/// TensorFlow's stream for one or two seeds, or null if there are none.
Ref<RandomStream> stream_of_seeds(const Dims& seeds);

/// The dtype that ND4J numbers so, as in the iArgs of `cast` and in its files.
DType dtype_coded(int64_t code);

}  // namespace nd::nd4j
