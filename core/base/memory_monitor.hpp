// How an emulated device sees every access that its kernels make.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace bumpfit {

/// A kernel broke a rule of its executor. Always a bug, never bad input.
class KernelFault : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] __attribute__((noinline, cold)) inline void fail_out_of_bounds(std::size_t index,
                                                                            std::size_t size) {
  throw KernelFault("out of bounds: element " + std::to_string(index) + " of " +
                    std::to_string(size));
}

enum class Access { kRead, kWrite, kAtomic };

class MemoryMonitor {
 public:
  /// This bit is set in every address that an emulated device hands out, and in no real one.
  static constexpr std::uintptr_t kDeviceBit = std::uintptr_t{1} << 62U;

  virtual ~MemoryMonitor() = default;

  /// Returns where the element at a device address really lies. Throws KernelFault.
  virtual void* resolve(const void* address, Access access) = 0;

  /// It is in force for as long as this thread runs an emulated kernel.
  void enter() {
    active = this;
    ++entered;
  }
  static void leave() {
    --entered;
    active = nullptr;
  }

  /// Every access asks this, so it reads no thread-local, which costs a call in a shared library.
  static bool is_involved(const void* address) {
    return ((reinterpret_cast<std::uintptr_t>(address) & kDeviceBit) |
            entered.load(std::memory_order_relaxed)) != 0;
  }

  __attribute__((noinline)) static void* watch(const void* address, Access access) {
    if (active != nullptr) return active->resolve(address, access);
    if ((reinterpret_cast<std::uintptr_t>(address) & kDeviceBit) != 0)
      throw KernelFault("the host touched device memory");
    return const_cast<void*>(address);  // NOLINT(*-const-cast): the View restores it
  }

 private:
  static inline constinit thread_local MemoryMonitor* active = nullptr;
  static inline constinit std::atomic<std::uintptr_t> entered = 0;  ///< It counts all threads.
};

}  // namespace bumpfit
