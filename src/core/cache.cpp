#include "core/cache.h"

namespace nd {

void Cache::drop_all() {
  // Dropping one may destroy others.
  while (first_ && !are_in_use_) {
    Cache* const cache = first_;
    cache->unlist();
    cache->drop();
  }
}

void Cache::list() {
  if (link_) return;
  next_ = std::exchange(first_, this);
  link_ = &first_;
  if (next_) next_->link_ = &next_;
}

void Cache::unlist() {
  if (!link_) return;
  *link_ = next_;
  if (next_) next_->link_ = link_;
  link_ = nullptr;
}

}  // namespace nd
