// A whole job in memory: prepare() a Spec, solve() the Design, and displace() its mesh.
#pragma once

#include "core/design/design.hpp"
#include "core/design/run.hpp"

namespace bumpfit {

struct SolveOptions {
  Device device = Device::kAuto;
  EngineKind engine = EngineKind::kTiled;
  std::optional<Checkpoint> resume_from{};  ///< It must come from a run of the same design.
};

struct LossResult {
  double initial = 0;
  double final = 0;
  std::optional<HeightError> error;  ///< A loss that gives heights has one.
};

/// A solution with its values computed again in double.
struct Result : Solution {
  Device device = Device::kCpu;
  EngineKind engine = EngineKind::kTiled;
  std::vector<double> heights{};  ///< This is the settled height at each of the problem's points.
  std::vector<LossResult> losses{};
};

/// The design must be prepared for a fit. Throws DeviceError, or InputError as assess() does.
Result solve(const Design& design, const SolveOptions& options, Notes& notes,
             const Observer& observer = {});

/// Scores any field for a design, and adds warnings about it. Throws InputError if its heights are
/// not finite.
Result assess(const Design& design, Solution solution, Notes& notes);

/// Returns what the part takes of the field's heights, which under a wrap fade and meet at seams.
std::vector<double> settled(const Design& design, std::vector<double> heights);

/// Returns the design's mesh with the field's heights, and with its normals renewed.
Mesh displace(const Design& design, const Field& field);
/// This does the same without computing the heights again.
Mesh displace(const Design& design, const Result& result);

/// Estimates the whole run, with the bumps that it will grow.
Workload workload_of(const Design& design);

/// Replaces Device::kAuto by the device that suits the design. The objective holds the start.
std::unique_ptr<Objective> open_device(const Design& design, Device& device, EngineKind engine,
                                       Notes& notes);

}  // namespace bumpfit
