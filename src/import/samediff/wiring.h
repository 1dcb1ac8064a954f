#pragma once

#include "import/flat_table.h"
#include "import/graph_builder.h"

namespace nd::samediff {

/// A node of the file, or a variable that no node computes.
struct Entry {
  enum class Role : uint8_t {
    kSource,
    kOp,
    kSwitch,
    kMerge,
    /// Gives its input again: `enter`, `next_iteration` and `loop_cond`.
    kAlias,
    /// The `merge`, `switch` and `exit` of one of a loop's variables.
    kLoopMerge,
    kLoopSwitch,
    kExit,
  };

  FlatTable table;
  Role role;
  std::string_view op;
  /// Of its outputs. There is at least one.
  std::vector<std::string_view> names;
  /// An edge's node is an index among the entries.
  Edges inputs;
  std::vector<uint32_t> readers;
  /// For the three nodes of a loop's variable: the loop, and the variable's place in it.
  uint32_t loop = 0;
  uint32_t variable = 0;
  bool is_in_loop = false;
  /// Whether it belongs to the counter that ND4J gives each loop, which feeds itself.
  bool is_dead = false;
};

/// A loop in TensorFlow 1's form.
struct Frame {
  std::string_view name;
  std::vector<uint32_t> enters;
  /// Each reads its variable's `enter`, then its `next_iteration`.
  std::vector<uint32_t> merges;
  std::vector<uint32_t> switches;
  std::vector<uint32_t> exits;
  Edge condition{UINT32_MAX};
  /// What the loop reads from outside, through an `enter` or not.
  Edges captures;
  /// Wiring's last search that found it.
  uint32_t reached_in = 0;
};

/// What a FlatGraph's nodes read, and which of them form loops.
class Wiring {
 public:
  Wiring(const FlatTable& root, Budget& budget);

  std::vector<Entry> entries;
  std::vector<Frame> frames;

 private:
  void read_entries(const FlatTable& root);
  void find_variables();
  void find_exits();
  /// Those entries and what depends on them, short of that frame's exits.
  std::vector<uint32_t> reach(const std::vector<uint32_t>& seeds, const Frame* frame);

  Budget& budget_;
  /// For each entry, the last call of reach() that found it.
  std::vector<uint32_t> reached_in_;
  uint32_t search_ = 0;
};

}  // namespace nd::samediff
