#include "kernels/devices.hpp"

#include <fmt/format.h>
#include <tbb/task_arena.h>

#include "core/base/errors.hpp"

namespace bumpfit {
namespace {

/// Two cores with AVX2 take about 3.5e9 pairs a second through a step of the tiled engine.
constexpr double kPairsPerThreadSecond = 1.7e9;
/// A pair takes roughly this much longer in the wavefront engine, which stores it in double.
constexpr double kWavefrontSlowdown = 100;
/// These three are estimates for a mid-range card, and none has been measured.
constexpr double kPairsPerGpuSecond = 1e11;
constexpr double kSecondsPerLaunch = 3e-6;
constexpr double kSecondsToStartAGpu = 1;

}  // namespace

Platform platform_of(Device device) {
  if (device == Device::kCudaEmulated) return emulated_platform();
  if (device != Device::kCuda) return cpu_platform();
#if BUMPFIT_HAS_CUDA
  return cuda_platform();
#else
  throw DeviceError("this build has no CUDA; install the CUDA Toolkit and build again");
#endif
}

std::unique_ptr<Objective> make_objective(Device device, EngineKind engine,
                                          const Problem& problem) {
  return platform_of(device).make_objective(engine, problem);
}

std::string describe(Device device) { return platform_of(device).describe(); }

bool gains_from_gpu(const Workload& workload, EngineKind engine) {
  const auto pairs = [&](double tiled) {
    return engine == EngineKind::kTiled ? tiled : kWavefrontSlowdown * workload.all_pairs;
  };
  const double cpu_step =
      pairs(workload.cpu_pairs) / (kPairsPerThreadSecond * tbb::this_task_arena::max_concurrency());
  const double gpu_step =
      pairs(workload.gpu_pairs) / kPairsPerGpuSecond + kSecondsPerLaunch * workload.launches;
  return kSecondsToStartAGpu + workload.steps * gpu_step < workload.steps * cpu_step;
}

void require_gpu_room(const Workload& workload) {
  const double free = platform_of(Device::kCuda).free_bytes();
  if (workload.gpu_bytes <= free) return;
  throw DeviceError(fmt::format("the run needs about {:.3g} GB, and the GPU has {:.3g} GB free",
                                workload.gpu_bytes / 1e9, free / 1e9));
}

}  // namespace bumpfit
