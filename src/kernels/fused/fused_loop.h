#pragma once

#include <optional>

#include "kernels/fused/schedule.h"

namespace nd::kernels {

/// Runs a program a block of points at a time, so that only what it stores leaves the cache. Once
/// it has done enough work to pay for that, it emits code. Both ways give the same bits.
class FusedLoop {
 public:
  /// How many cycles of interpreting come before emitting. Tests change this.
  static inline double cycles_before_emitting = 1e6;

  explicit FusedLoop(FusedProgram program);

  /// The first argument is left to the program's constants. The list may be overwritten.
  void run(std::byte** arguments);

  /// Whether its one result may be an argument that it reads only in order.
  bool can_overwrite(uint32_t argument) const;
  double cycles() const { return cycles_; }
  size_t table_size() const { return program_.argument_count + 1; }
  const FusedProgram& program() const { return program_; }

 private:
  void use(Schedule schedule);
  void emit();
  void run_blocks(std::byte* const* arguments, size_t first, size_t count,
                  std::byte* partials) const;
  void run_stages(std::byte** table, size_t first, size_t count, std::byte* partials) const;
  void interpret(uint32_t index, std::byte** table, size_t first, size_t count,
                 std::byte* partials) const;
  void finish_totals(std::byte* const* arguments, const std::byte* partials) const;

  FusedProgram program_;
  std::optional<Schedule> schedule_;
  /// Blocks begin afresh at each multiple of `line_` points.
  size_t line_;
  size_t block_;
  size_t blocks_in_line_;
  size_t block_count_;
  std::vector<uint32_t> totals_;
  double cycles_;
  double cycles_so_far_ = 0;
  bool has_tried_emitting_ = false;
  /// The scratch space of a single point, which is not worth allocating for each run.
  std::vector<uint64_t> scratch_;
};

}  // namespace nd::kernels
