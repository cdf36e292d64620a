#include "kernels/devices.hpp"

#include <tbb/task_arena.h>

#include "core/base/errors.hpp"

namespace bumpfit {
namespace {

/// Two cores with AVX2 take about 3.5e9 pairs a second through a step of the tiled engine.
constexpr double kPairsPerThreadSecond = 1.7e9;
/// A pair takes roughly this much longer in the wavefront engine, which stores it in double.
constexpr double kWavefrontSlowdown = 100;
/// This is about twice what it takes to start CUDA.
constexpr double kSecondsWorthAGpu = 1;

Platform platform_of(Device device) {
  if (device == Device::kCudaEmulated) return emulated_platform();
  if (device != Device::kCuda) return cpu_platform();
#if BUMPFIT_HAS_CUDA
  return cuda_platform();
#else
  throw DeviceError("this build has no CUDA; install the CUDA Toolkit and build again");
#endif
}

}  // namespace

std::string name_of(Device device) {
  switch (device) {
    case Device::kAuto: return "auto";
    case Device::kCpu: return "cpu";
    case Device::kCuda: return "cuda";
    case Device::kCudaEmulated: return "cuda-emulated";
  }
  return {};
}

std::string name_of(EngineKind engine) {
  return engine == EngineKind::kTiled ? "tiled" : "wavefront";
}

std::unique_ptr<Objective> make_objective(Device device, EngineKind engine,
                                          const Problem& problem) {
  return platform_of(device).make_objective(engine, problem);
}

std::unique_ptr<Primitives> make_primitives(Device device) {
  return platform_of(device).make_primitives();
}

std::unique_ptr<ArrayLayer> make_array_layer(Device device, ArrayModel model) {
  return platform_of(device).make_array_layer(std::move(model));
}

std::string describe(Device device) { return platform_of(device).describe(); }

bool gains_from_gpu(const Workload& workload, EngineKind engine) {
  const double pairs =
      engine == EngineKind::kTiled ? workload.near_pairs : kWavefrontSlowdown * workload.all_pairs;
  const double rate = kPairsPerThreadSecond * tbb::this_task_arena::max_concurrency();
  return workload.steps * pairs / rate > kSecondsWorthAGpu;
}

}  // namespace bumpfit
