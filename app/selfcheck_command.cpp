#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/commands.hpp"
#include "app/console.hpp"
#include "core/check/self_check.hpp"

namespace bumpfit {
namespace {

class Table {
 public:
  void check(Device device, EngineKind engine) {
    const auto maker = [](Device on, EngineKind kind) {
      return [=](const Problem& problem) { return make_objective(on, kind, problem); };
    };
    const SelfCheck check =
        self_check(maker(device, engine), maker(Device::kCpu, EngineKind::kWavefront),
                   engine == EngineKind::kTiled ? kFloatTolerance : kDoubleTolerance);
    const bool passes = check.failures.empty();
    rows_.push_back({{"device", name_of(device)},
                     {"hardware", describe(device)},
                     {"engine", name_of(engine)},
                     {"result", passes ? "ok" : "failed"},
                     {"trials", check.trials},
                     {"heights", check.worst.heights},
                     {"losses", check.worst.losses},
                     {"gradient", check.worst.gradient},
                     {"steps", check.steps},
                     {"failures", check.failures}});
    text_ += fmt::format("{:<14} {:<10} {:>6} {:>9.1e} {:>9.1e} {:>9.1e} {:>9.1e}  {} ({})\n",
                         name_of(device), name_of(engine), check.trials, check.worst.heights,
                         check.worst.losses, check.worst.gradient, check.steps,
                         passes ? "ok" : "FAILED", describe(device));
    for (const std::string& trial : check.failures) text_ += "  failed: " + trial + "\n";
    all_pass_ = all_pass_ && passes;
  }

  void skip(Device device, const std::string& reason) {
    rows_.push_back({{"device", name_of(device)}, {"result", "skipped"}, {"reason", reason}});
    text_ += fmt::format("{:<14} skipped: {}\n", name_of(device), reason);
  }

  [[nodiscard]] ExitStatus print(bool as_json) const {
    const nlohmann::ordered_json report = {{"passed", all_pass_}, {"checks", rows_}};
    print_result(as_json ? report.dump(2) + "\n" : text_);
    if (!all_pass_) print_error("a device disagrees with the reference; do not rely on it");
    return all_pass_ ? kDone : kFailed;
  }

 private:
  nlohmann::ordered_json rows_;
  std::string text_ = fmt::format("{:<14} {:<10} {:>6} {:>9} {:>9} {:>9} {:>9}\n", "device",
                                  "engine", "trials", "heights", "losses", "gradient", "steps");
  bool all_pass_ = true;
};

}  // namespace

ExitStatus run_selfcheck(const Options& options) {
  Table table;
  for (const Device device : {Device::kCpu, Device::kCudaEmulated, Device::kCuda}) {
    if (options.device != Device::kAuto && options.device != device) continue;
    try {
      describe(device);
    } catch (const DeviceError& missing) {
      if (options.device == device) throw;
      table.skip(device, missing.what());
      continue;
    }
    table.check(device, EngineKind::kTiled);
    // The CPU's wavefront is the reference itself.
    if (device != Device::kCpu) table.check(device, EngineKind::kWavefront);
  }
  return table.print(options.json);
}

}  // namespace bumpfit
