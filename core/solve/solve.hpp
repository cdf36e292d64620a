// A whole job in memory: prepare() a Spec, solve() the Design, and displace() its mesh.
#pragma once

#include "core/inspect/lenslet_report.hpp"
#include "core/setup/design.hpp"
#include "core/solve/run.hpp"

namespace bumpfit {

/// Returns the device that should finish the design sooner. Throws DeviceError if that is a GPU
/// which is missing or too small.
Device fastest_device(const Design& design, EngineKind engine);

struct SolveOptions {
  Device device = Device::kAuto;
  EngineKind engine = EngineKind::kTiled;
  std::optional<Checkpoint> resume_from{};  ///< It must come from a run of the same design.
  /// A caller may replace how Device::kAuto chooses, and how a device is opened.
  std::function<Device(const Design&, EngineKind)> choose = fastest_device;
  std::function<std::unique_ptr<Objective>(Device, EngineKind, const Problem&)> open =
      make_objective;
};

/// A GPU that broke off, or whose numbers were not the CPU's.
struct DeviceFailure {
  Device device;
  std::string cause;
  int step = 0;  ///< The result builds on this many of the steps up to the failure.
};

struct LossResult {
  double initial = 0;
  double final = 0;
  std::optional<HeightError> error;  ///< A loss that gives heights has one.
};

/// A solution with its values computed again in double.
struct Result : Solution {
  Device device = Device::kCpu;  ///< This one took the last step.
  EngineKind engine = EngineKind::kTiled;
  std::vector<double> heights{};  ///< This is the settled height at each of the problem's points.
  std::vector<LossResult> losses{};
  std::optional<LensletReport> lenslet_report{};  ///< Caps under a height loss have one.
  std::optional<DeviceFailure> device_failure{};
  std::optional<Checkpoint> unfinished{};  ///< A run that its device ended can go on from here.
};

/// The design must be prepared for a fit. A GPU is compared with the CPU before its first step and
/// after its last. If it differs or fails, Device::kAuto goes on with the CPU. A named device
/// instead gives its best state with a failure in the notes, or throws DeviceError if it took no
/// step. Throws InputError as assess() does.
Result solve(const Design& design, const SolveOptions& options, Notes& notes,
             const Observer& observer = {});

/// Scores any field for a design, and adds warnings about it. Throws InputError if its heights are
/// not finite.
Result assess(const Design& design, Solution solution, Notes& notes);

inline Mesh displace(const Design& design, const Result& result) {
  return displace(design, result.field, result.heights);
}

/// Estimates the whole run, with the bumps that it will grow.
Workload workload_of(const Design& design);

/// Replaces Device::kAuto by the device that suits the design and agrees with the CPU. The
/// objective holds the start.
std::unique_ptr<Objective> open_device(const Design& design, Device& device, EngineKind engine,
                                       Notes& notes);

}  // namespace bumpfit
