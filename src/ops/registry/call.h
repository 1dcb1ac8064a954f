#pragma once

#include <optional>

#include "ops/registry/value.h"

// Calling an op by its registry name, from an op of another family.
namespace nd {

/// An argument, borrowed for one call. Its type is erased, so that a call site costs little code.
/// A null array and an empty optional mean "not given".
class Argument {
 public:
  Argument(const NDArray& x) : kind_(Kind::kArray), object_(&x) {}
  Argument(const Arrays& list) : kind_(Kind::kArrays), object_(&list) {}
  Argument(const Dims& list) : kind_(Kind::kDims), object_(&list) {}
  Argument(const std::vector<double>& list) : kind_(Kind::kReals), object_(&list) {}
  Argument(const char* word) : kind_(Kind::kWord), object_(word) {}
  Argument(const std::string& word) : Argument(word.c_str()) {}
  Argument(RandomStream& stream) : kind_(Kind::kStream), stream_(&stream) {}
  Argument(bool flag) : kind_(Kind::kBool), integer_(flag) {}
  Argument(DType dtype) : kind_(Kind::kDType), integer_(static_cast<int64_t>(dtype)) {}
  Argument(double real) : kind_(Kind::kReal), real_(real) {}
  template <std::integral T>
  Argument(T integer) : kind_(Kind::kInteger), integer_(static_cast<int64_t>(integer)) {}
  Argument(std::nullopt_t) : kind_(Kind::kAbsent), integer_(0) {}
  template <class T>
  Argument(const std::optional<T>& value)
      : Argument(value ? Argument(*value) : Argument(std::nullopt)) {}

  Value value() const;

 private:
  enum class Kind : uint8_t {
    kAbsent,
    kArray,
    kArrays,
    kDims,
    kReals,
    kWord,
    kStream,
    kBool,
    kDType,
    kReal,
    kInteger,
  };

  Kind kind_;
  union {
    const void* object_;
    RandomStream* stream_;
    int64_t integer_;
    double real_;
  };
};

struct Option {
  const char* name;
  Argument value;
};

/// call("sum", {x, axes}, {{"keepdims", true}}). The results may share memory with the arguments.
Arrays call_many(const char* op, std::initializer_list<Argument> leading,
                 std::initializer_list<Option> options = {});

/// The first result.
NDArray call(const char* op, std::initializer_list<Argument> leading,
             std::initializer_list<Option> options = {});

/// The elements of an array that sizes or steers a result, such as a matrix of paddings. They
/// throw ShapeNotKnown if inference has not got them. The first takes only integer dtypes.
Dims known_integers(const NDArray& x);
std::vector<double> known_reals(const NDArray& x);

}  // namespace nd
