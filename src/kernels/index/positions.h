#pragma once

#include <optional>

#include "kernels/strided.h"

// A position is an index that has been checked: a uint32 from 0 to below the size.
namespace nd::kernels {

/// What becomes of an index outside [0, size). The first three are in the order of take's choices.
enum class IndexMode : uint8_t {
  kRaise,  // from -size on it counts from the end; otherwise it is refused
  kWrap,
  kClip,
  kSpare,  // a negative one gives `size`, a spare row; otherwise it is refused
};

/// Writes the position of each of `count` integer indices, or returns the first that is refused,
/// whose bits are those of a uint64 if the indices are.
std::optional<int64_t> locate(const StridedView& indices, size_t count, int64_t size,
                              IndexMode mode, uint32_t* positions);

/// Adds `stride` times the coordinates, broadcast to the shape of `count` positions.
void add_coordinates(const StridedView& coordinates, uint32_t stride, const Shape& shape,
                     size_t count, uint32_t* positions);

/// Splits flat positions into a row of `count` coordinates for each axis of the shape.
void unravel(const uint32_t* positions, size_t count, const Shape& shape, uint32_t* coordinates);

/// Sends the element of `shape` at each index to offset + Σ index × stride. If there is a table,
/// the index along axis 1 is first looked up in it.
struct PositionMap {
  const Shape& shape;
  const Dims& strides;
  int64_t offset;
  const uint32_t* table;
};

/// Maps `count` flat positions in the map's shape; without positions, all its elements in order.
void map_positions(const uint32_t* positions, size_t count, const PositionMap& map,
                   uint32_t* mapped);

size_t count_nonzero_bytes(const uint8_t* flags, size_t count);

/// Writes the positions of the flags that are not 0.
void find_nonzero_bytes(const uint8_t* flags, size_t count, uint32_t* positions);

/// Writes each position from 0 to below `count` as often as `repeats` says.
void repeat_positions(const int64_t* repeats, size_t count, uint32_t* positions);

/// False only if no position comes up more than a few dozen times. All are below `size`.
bool may_repeat_often(const uint32_t* positions, size_t count, size_t size);

/// Numbers the distinct positions in order of appearance. Writes each position's number, and each
/// number's position, and returns how many there are.
size_t number_distinct(const uint32_t* positions, size_t count, uint32_t* numbers,
                       uint32_t* distinct);

/// Flags each position that comes again later. `seen` holds a zero for each possible position.
void flag_superseded(const uint32_t* positions, size_t count, uint8_t* seen, uint8_t* flags);

}  // namespace nd::kernels
