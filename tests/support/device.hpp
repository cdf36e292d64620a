// The device that the suite "device" runs on.
#pragma once

#include <doctest/doctest.h>
#include <hwy/targets.h>

#include <string>

#include "core/check/trial.hpp"
#include "kernels/devices.hpp"

namespace bumpfit::test {

inline Device device = Device::kCpu;  // NOLINT(*-avoid-non-const-global-variables): set by main

inline std::unique_ptr<Objective> reference_for(const Problem& problem) {
  return make_objective(Device::kCpu, EngineKind::kWavefront, problem);
}

/// Whether the engine is, on the device under test, the reference itself.
inline bool is_reference(EngineKind engine) {
  return device == Device::kCpu && engine == EngineKind::kWavefront;
}

/// Calls check(engine) for both engines, and on the CPU for every instruction set that it has.
template <class Check>
void for_each_engine(const Check& check) {
  {
    INFO("wavefront");
    check(EngineKind::kWavefront);
  }
  if (device != Device::kCpu) return check(EngineKind::kTiled);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    INFO("tiled on ", describe(device));
    REQUIRE(describe(device).starts_with(hwy::TargetName(target)));
    check(EngineKind::kTiled);
  }
  hwy::SetSupportedTargetsForTest(0);
}

inline void check_tiled_engine(const Trial& trial) {
  const auto reference = reference_for(trial.problem);
  for_each_engine([&](EngineKind engine) {
    if (engine != EngineKind::kTiled) return;
    const Discrepancy gap =
        compare(*make_objective(device, engine, trial.problem), *reference, trial.field);
    CHECK(gap.heights < kFloatTolerance.heights);
    CHECK(gap.losses < kFloatTolerance.losses);
    CHECK(gap.gradient < kFloatTolerance.gradient);
  });
}

}  // namespace bumpfit::test
