// Loops on all threads. oneTBB's templates are compiled once, behind these, and not for every loop.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace bumpfit {

/// Refers to a function, which must outlive it.
template <class... Args>
class Callback {
 public:
  template <class Function>
  Callback(const Function& function)  // NOLINT(google-explicit-constructor)
      : function_(&function), call_([](const void* own, Args... args) {
          (*static_cast<const Function*>(own))(args...);
        }) {}

  void operator()(Args... args) const { call_(function_, args...); }

 private:
  const void* function_;
  void (*call_)(const void*, Args...);
};

/// Calls run(first, end) on runs that together cover `count` items. Runs of up to `grain` items are
/// not split.
void parallel_runs(std::size_t count, std::size_t grain, Callback<std::size_t, std::size_t> run);

/// Does the same with run(first, end, draft), which adds to its thread's own copy of the canvas.
void parallel_splat(std::size_t count, std::size_t grain, std::span<std::int64_t> canvas,
                    Callback<std::size_t, std::size_t, std::int64_t*> run);

/// Calls the two side by side.
void parallel_invoke(Callback<> one, Callback<> other);

/// Calls body(i) for each i below `count`.
template <class Count, class Body>
void parallel_for(Count count, const Body& body) {
  parallel_runs(count > 0 ? count : 0, 1, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) body(static_cast<Count>(i));
  });
}

}  // namespace bumpfit
