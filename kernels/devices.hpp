// Chooses a device and builds an engine on it.
#pragma once

#include <memory>
#include <string>

#include "bumpfit/primitives.hpp"
#include "core/field/array_layer.hpp"
#include "core/objective/objective.hpp"
#include "core/objective/problem.hpp"

namespace bumpfit {

inline constexpr bool kHasCuda = BUMPFIT_HAS_CUDA != 0;

enum class Device { kAuto, kCpu, kCuda, kCudaEmulated };
enum class EngineKind { kTiled, kWavefront };

inline constexpr Names<Device, 4> kDeviceNames = {{{"auto", Device::kAuto},
                                                   {"cpu", Device::kCpu},
                                                   {"cuda", Device::kCuda},
                                                   {"cuda-emulated", Device::kCudaEmulated}}};
inline constexpr Names<EngineKind, 2> kEngineNames = {
    {{"tiled", EngineKind::kTiled}, {"wavefront", EngineKind::kWavefront}}};

inline std::string_view name_of(Device device) { return name_in(kDeviceNames, device); }
inline std::string_view name_of(EngineKind engine) { return name_in(kEngineNames, engine); }

/// The device must not be kAuto. Throws DeviceError if the device is missing.
std::unique_ptr<Objective> make_objective(Device device, EngineKind engine, const Problem& problem);

/// Describes the hardware behind a device, for people.
std::string describe(Device device);

/// The rough size of a run. Its work is counted in vertex-center pairs a step.
struct Workload {
  double steps = 0;
  double all_pairs = 0;
  double cpu_pairs = 0;  ///< This many would take the CPU's tiled engine as long as a step does.
  double gpu_pairs = 0;  ///< These are more where bumps are wide, as a GPU interpolates less.
  double launches = 0;
  double gpu_bytes = 0;  ///< The run needs this much at its largest.
};

/// Returns whether a run should end sooner on a GPU, counting the time that one takes to start.
bool gains_from_gpu(const Workload& workload, EngineKind engine);

/// Throws DeviceError unless a GPU is usable and has room for the whole run.
void require_gpu_room(const Workload& workload);

struct RenderModel;

/// Each kind of device provides these functions, from a source file of its own.
struct Platform {
  std::unique_ptr<Objective> (*make_objective)(EngineKind, const Problem&);
  std::unique_ptr<Primitives> (*make_primitives)();
  std::unique_ptr<ArrayLayer> (*make_array_layer)(LayerModel);
  std::unique_ptr<ArrayLayer> (*make_render_layer)(const RenderModel&);
  std::string (*describe)();
  double (*free_bytes)() = nullptr;  ///< Only a real GPU has this.
};

/// Throws DeviceError if this build lacks the device.
Platform platform_of(Device device);
Platform cpu_platform();
Platform emulated_platform();
/// This exists only in a build with CUDA.
Platform cuda_platform();

}  // namespace bumpfit
