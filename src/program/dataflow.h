#pragma once

#include <unordered_map>

#include "program/program.h"

namespace nd {

/// A program as the passes see it. A value is a whole buffer, and views are only the layouts with
/// which nodes read them.
struct Dataflow {
  static constexpr uint32_t kNone = UINT32_MAX;
  /// An array of up to this many elements is unrolled into scalars.
  static constexpr int64_t kMaxTinyElements = 36;

  struct Value {
    enum Kind : uint8_t { kParameter, kCapture, kConstant, kComputed };

    Kind kind;
    /// The parameter, the result of the producer, or any view of a capture or constant.
    NDArray array;
    uint32_t producer = kNone;
    std::vector<uint32_t> users;
    bool is_result = false;
    bool is_written = false;
  };

  struct Operand {
    uint32_t value = kNone;  // for an input that is absent
    DType dtype{};
    /// From the first element of a parameter, and otherwise of the buffer. The offset of
    /// complex numbers counts their parts, since they may be a view of reals.
    Layout layout;
    bool is_weak = false;

    int64_t size() const { return element_count(layout.shape); }
    /// With no data.
    NDArray header() const;
  };

  /// The step behind a node.
  struct Origin {
    const char* primitive;
    Ref<Label> label;
  };

  struct Node {
    Primitive primitive;
    Form form;
    std::vector<Operand> inputs;
    std::vector<uint32_t> outputs;
    /// Its own, then those of the steps that it has taken in.
    std::vector<Origin> origins;
    /// How many writes come before it. No node moves across one.
    uint32_t epoch = 0;

    Arrays input_headers() const;
  };

  explicit Dataflow(const Program& program);

  uint32_t add_computed(const Type& type);
  /// A view of the whole value.
  Operand whole(uint32_t value) const;
  const NDArray& output_of(const Node& node) const { return values[node.outputs[0]].array; }
  /// The constant's elements that the operand shows.
  NDArray elements_of(const Operand& operand) const;

  /// Drops the nodes that nothing needs, and finds each value's producer and users.
  void prune();

  std::vector<Value> values;  // the parameters first
  std::vector<Node> nodes;
  std::vector<Operand> results;
  size_t parameter_count;

 private:
  Operand operand_for(const NDArray& x, uint64_t serial);

  std::unordered_map<const Buffer*, uint32_t> numbers_;
};

}  // namespace nd
