#include <fmt/format.h>

#include "app/console.hpp"
#include "app/options.hpp"
#include "core/check/self_check.hpp"

namespace bumpfit {

ExitStatus run_selfcheck(const Options& options) {
  const auto maker = [](Device on, EngineKind kind) {
    return [=](const Problem& problem) { return make_objective(on, kind, problem); };
  };
  Json rows;
  std::string table = fmt::format("{:<14} {:<10} {:>6} {:>9} {:>9} {:>9} {:>9}\n", "device",
                                  "engine", "trials", "heights", "losses", "gradient", "steps");
  bool all_pass = true;
  for (const Device device : {Device::kCpu, Device::kCudaEmulated, Device::kCuda}) {
    if (options.device != Device::kAuto && options.device != device) continue;
    try {
      describe(device);
    } catch (const DeviceError& missing) {
      if (options.device == device) throw;
      rows.push_back(
          {{"device", name_of(device)}, {"result", "skipped"}, {"reason", missing.what()}});
      table += fmt::format("{:<14} skipped: {}\n", name_of(device), missing.what());
      continue;
    }
    for (const EngineKind engine : {EngineKind::kTiled, EngineKind::kWavefront}) {
      // This one is the reference itself.
      if (device == Device::kCpu && engine == EngineKind::kWavefront) continue;
      const SelfCheck check =
          self_check(maker(device, engine), maker(Device::kCpu, EngineKind::kWavefront),
                     engine == EngineKind::kTiled ? kFloatTolerance : kDoubleTolerance);
      const bool passes = check.failures.empty();
      rows.push_back({{"device", name_of(device)},
                      {"hardware", describe(device)},
                      {"engine", name_of(engine)},
                      {"result", passes ? "ok" : "failed"},
                      {"trials", check.trials},
                      {"heights", check.worst.heights},
                      {"losses", check.worst.losses},
                      {"gradient", check.worst.gradient},
                      {"steps", check.steps},
                      {"failures", check.failures}});
      table += fmt::format("{:<14} {:<10} {:>6} {:>9.1e} {:>9.1e} {:>9.1e} {:>9.1e}  {} ({})\n",
                           name_of(device), name_of(engine), check.trials, check.worst.heights,
                           check.worst.losses, check.worst.gradient, check.steps,
                           passes ? "ok" : "FAILED", describe(device));
      for (const std::string& trial : check.failures) table += "  failed: " + trial + "\n";
      all_pass = all_pass && passes;
    }
  }
  print_result(options.json ? Json{{"passed", all_pass}, {"checks", rows}}.dump(2) + "\n" : table);
  if (!all_pass) print_error("a device disagrees with the reference; do not rely on it");
  return all_pass ? kDone : kFailed;
}

}  // namespace bumpfit
