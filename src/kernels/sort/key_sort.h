#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// Keys and, unless that is null, an index that travels with each.
template <class Key>
struct Items {
  Items operator+(size_t offset) const {
    return {keys + offset, indices ? indices + offset : nullptr};
  }

  Key* keys;
  int32_t* indices;
};

/// A stable ascending sort, in time linear in `count` whatever the keys. `spare` has as much room.
template <class Key>
void sort_keys(Items<Key> items, Items<Key> spare, size_t count);

/// The lowest of one or more keys.
template <class Key>
Key lowest_key(const Key* keys, size_t count);

}  // namespace nd::kernels
