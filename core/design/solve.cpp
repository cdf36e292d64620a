#include "core/design/solve.hpp"

#include <fmt/format.h>

namespace bumpfit {

std::unique_ptr<Objective> open_device(const Design& design, Device& device, EngineKind engine,
                                       Notes& notes) {
  const auto open = [&](Device on) {
    std::unique_ptr<Objective> objective = make_objective(on, engine, design.problem);
    objective->set_field(design.start);
    return objective;
  };
  if (device == Device::kAuto && kHasCuda && gains_from_gpu(workload_of(design), engine)) {
    try {
      require_gpu_room(workload_of(design));
      std::unique_ptr<Objective> objective = open(Device::kCuda);
      objective->evaluate();
      device = Device::kCuda;
      return objective;
    } catch (const DeviceError& error) {
      notes.remarks.push_back(fmt::format("using the CPU: {}", error.what()));
    }
  }
  if (device == Device::kAuto) device = Device::kCpu;
  return open(device);
}

Result solve(const Design& design, const SolveOptions& options, Notes& notes,
             const Observer& observer) {
  Device device = options.device;
  std::unique_ptr<Objective> objective = open_device(design, device, options.engine, notes);
  if (observer.on_start) observer.on_start(device);
  Solution solution = optimize(design.problem, design.start, design.plan, *objective, observer,
                               options.resume_from);
  objective.reset();
  Result result = assess(design, std::move(solution), notes);
  result.device = device;
  result.engine = options.engine;
  return result;
}

}  // namespace bumpfit
