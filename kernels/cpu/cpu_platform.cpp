#include <fmt/format.h>
#include <tbb/task_arena.h>

#include "kernels/cpu/cpu_engine.hpp"
#include "kernels/cpu/tile_kernel.hpp"
#include "kernels/platform_on.hpp"

namespace bumpfit {

Platform cpu_platform() {
  return platform_on<HostExecutor, CpuEngine>([] {
    const int threads = tbb::this_task_arena::max_concurrency();
    return fmt::format("{}, {} thread{}", simd_target_name(), threads, threads == 1 ? "" : "s");
  });
}

}  // namespace bumpfit
