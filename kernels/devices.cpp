#include "kernels/devices.hpp"

#include <fmt/core.h>
#include <tbb/task_arena.h>

#include "core/engine/pipeline.hpp"
#include "core/engine/wavefront.hpp"
#include "core/exec/host_executor.hpp"
#include "core/primitives/primitives_on.hpp"
#include "core/support/errors.hpp"
#include "kernels/cpu/simd_engine.hpp"

namespace bumpfit {
namespace {

void require_cpu(Device device) {
  if (device != Device::kCpu) throw DeviceError("this build has no CUDA; use --device cpu");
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

std::unique_ptr<Backend> make_backend(Device device, EngineKind engine, const Problem& problem) {
  require_cpu(device);
  if (engine == EngineKind::kTiled)
    return std::make_unique<Pipeline<HostExecutor, SimdEngine>>(problem);
  return std::make_unique<Pipeline<HostExecutor, WavefrontEngine<HostExecutor>>>(problem);
}

std::unique_ptr<Primitives> make_primitives(Device device) {
  require_cpu(device);
  return std::make_unique<PrimitivesOn<HostExecutor>>();
}

std::string describe(Device) {
  const int threads = tbb::this_task_arena::max_concurrency();
  return fmt::format("{}, {} thread{}", simd_target_name(), threads, threads == 1 ? "" : "s");
}

}  // namespace bumpfit
