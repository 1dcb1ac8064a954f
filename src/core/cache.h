#pragma once

#include <utility>

namespace nd {

/// Memory that is kept only to save time. Any allocation that finds no room drops every cache.
class Cache {
 public:
  /// While one exists, no cache is dropped.
  class InUse {
   public:
    InUse() : outer_(std::exchange(are_in_use_, true)) {}
    ~InUse() { are_in_use_ = outer_; }
    InUse(const InUse&) = delete;
    InUse& operator=(const InUse&) = delete;

   private:
    bool outer_;
  };

  Cache() = default;
  virtual ~Cache() { unlist(); }
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;

  static void drop_all();
  static bool are_in_use() { return are_in_use_; }
  /// Ends every InUse.
  static void reset() { are_in_use_ = false; }

  /// Frees what it holds, and allocates nothing.
  virtual void drop() = 0;

 protected:
  /// Says that it holds something, until drop_all() next runs.
  void list();

 private:
  void unlist();

  static inline bool are_in_use_ = false;
  static inline Cache* first_ = nullptr;
  Cache* next_ = nullptr;
  Cache** link_ = nullptr;  // what points to this one, if it is listed
};

}  // namespace nd
