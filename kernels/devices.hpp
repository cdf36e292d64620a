// Chooses a device and builds an engine on it.
#pragma once

#include <memory>
#include <string>

#include "bumpfit/primitives.hpp"
#include "core/engine/backend.hpp"
#include "core/engine/problem.hpp"
#include "core/job/workload.hpp"

namespace bumpfit {

inline constexpr bool kHasCuda = BUMPFIT_HAS_CUDA != 0;

enum class Device { kAuto, kCpu, kCuda, kCudaEmulated };
enum class EngineKind { kTiled, kWavefront };

std::string name_of(Device device);
std::string name_of(EngineKind engine);

/// For any device but kAuto. Throws DeviceError if the device is missing.
std::unique_ptr<Backend> make_backend(Device device, EngineKind engine, const Problem& problem);
std::unique_ptr<Primitives> make_primitives(Device device);

/// The hardware behind a device, for people.
std::string describe(Device device);

/// Whether the CPU would take longer over it than a GPU takes to start.
bool gains_from_gpu(const Workload& workload, EngineKind engine);

}  // namespace bumpfit
