// The memory of the emulated device, which knows who last touched each element.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/memory_monitor.hpp"

namespace bumpfit {

/// Blocks run one after another, yet every fault that some order would expose is caught in any
/// order: a read of what nobody wrote, and two accesses, one a write, from lanes with no barrier
/// between them or from two blocks of one launch, unless one awaited the other. Its addresses mean
/// nothing to the host.
class ShadowMemory final : public MemoryMonitor {
 public:
  /// The lane that stands for the body of a block kernel, which all lanes run.
  static constexpr int kAllLanes = 1024;

  enum class Scope { kGlobal, kBlock };

  void* allocate(std::size_t count, std::size_t element_size, Scope scope);
  void release(const void* address);
  void write(void* to, const void* from, std::size_t bytes);
  void read(const void* from, void* to, std::size_t bytes);

  void begin_launch() {
    launch_start_ = ++epoch_;
    publications_.clear();
    most_awaited_ = 0;
  }
  void begin_block() {
    block_start_ = ++epoch_;
    unordered_start_ = launch_start_;
  }
  void barrier() { ++epoch_; }
  void publish() { publications_.push_back(++epoch_); }
  /// Orders this block after all that came before the launch's first `count` publications.
  /// Returns whether no block has waited for as many before.
  bool await(std::size_t count);
  void enter_lane(int lane) { lane_ = lane; }

  void* resolve(const void* address, Access access) override;
  [[nodiscard]] std::size_t accesses() const { return accesses_; }

 private:
  /// When, and by which lane, an element was touched. Epoch 0 is never.
  struct Mark {
    std::uint64_t epoch : 48;
    std::uint64_t lane : 16;
  };
  struct Cell {
    Mark written, read, updated;
  };
  struct Allocation {
    std::size_t element_size;
    Scope scope;
    std::vector<std::max_align_t> storage;
    std::vector<Cell> cells;
  };
  struct Place {
    Allocation& allocation;
    std::size_t offset;

    [[nodiscard]] char* data() const {
      return reinterpret_cast<char*>(allocation.storage.data()) + offset;
    }
    [[nodiscard]] std::size_t element() const { return offset / allocation.element_size; }
  };

  Place locate(const void* address, std::size_t bytes);
  [[nodiscard]] bool is_other_block(Mark mark, Scope scope) const;
  [[nodiscard]] bool is_other_lane(Mark mark) const;
  void check_order(const Place& place, Mark earlier) const;
  void join(Mark& mark, Scope scope) const;
  [[noreturn]] static void fail(const Place& place, const std::string& fault);

  std::vector<Allocation> allocations_;  ///< None is reused, so that a stale address is caught.
  std::uint64_t epoch_ = 1;              ///< It rises at every launch, block and barrier.
  std::uint64_t launch_start_ = 0;
  std::uint64_t block_start_ = 0;
  /// What other blocks did from here on may race with this one.
  std::uint64_t unordered_start_ = 0;
  std::vector<std::uint64_t> publications_;
  std::size_t most_awaited_ = 0;
  std::size_t accesses_ = 0;
  int lane_ = kAllLanes;
};

}  // namespace bumpfit
