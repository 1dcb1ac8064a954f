#pragma once

#include "import/samediff/wiring.h"

namespace nd::samediff {

/// Puts a file's nodes in running order, and its loops into regions. A branch stays as ND4J has it:
/// `switch` leaves one of its outputs uncomputed, and with it all up to the `merge`.
class Importer final : public GraphBuilder {
 public:
  Importer(std::string_view file, Graph& graph, int64_t max_iterations, bool any_shape);

  /// Gives the values that nothing reads.
  Edges translate_all();

  const FlatTable root;

 private:
  /// The condition under which a value is computed. Gate 0 is always open.
  struct Gate {
    Edge predicate;
    uint32_t side;
    uint32_t parent;
    uint32_t depth;
  };

  struct Symbol {
    Edge edge;
    uint32_t gate = 0;
  };

  struct Translation {
    /// Empty until the entry is translated.
    std::vector<Symbol> outputs;
    bool is_pending = false;
  };

  bool file_has(std::string_view name) const override { return names_.contains(name); }

  /// Translates the entry behind a value of the file, after all that it reads.
  Symbol require(Edge value);
  void translate(uint32_t n);
  Edge add_source(const Entry& entry, const std::string& name);
  Symbol add_merge(const Entry& entry, const std::string& name, std::vector<Symbol> inputs);
  void leave(const Frame& frame);

  /// Gives the entry the outputs of that node, under their own names.
  void name_outputs(uint32_t n, Edge node, uint32_t gate);
  void bind(uint32_t n, Symbol value);
  /// Forgets the entries that were translated after that many, since their region has ended.
  void forget_since(size_t count);
  uint32_t inner_gate(uint32_t a, uint32_t b) const;

  const Wiring wiring_;
  const bool any_shape_;
  std::unordered_map<std::string_view, uint32_t> names_;
  std::vector<Translation> translations_;
  std::vector<uint32_t> translated_;
  std::vector<Gate> gates_{1};
  int depth_ = 0;
};

}  // namespace nd::samediff
