#include <fmt/format.h>

#include "app/setup.hpp"
#include "core/check/gradient_check.hpp"
#include "core/field/names.hpp"

namespace bumpfit {

ExitStatus run_gradcheck(const Options& options) {
  Setup setup(options, Purpose::kProbe);
  Device device = options.device;
  const auto objective = open_device(setup.design, device, options.engine, setup.notes);
  setup.announce(options, device);
  GradientCheckOptions check_options;
  check_options.tolerance = options.engine == EngineKind::kTiled ? 1e-3 : 1e-5;
  check_options.seed = setup.design.spec.optimizer.seed;

  bool all_pass = true;
  Json kinds;
  std::string table = fmt::format("{:<10} {:>10} {:>15}\n", "kind", "compared", "relative error");
  for (const KindCheck& check :
       check_gradients(setup.design.problem, setup.design.start, *objective, check_options)) {
    const bool passes = check.error <= check_options.tolerance;
    const std::string_view name = check.kind == kDetail  ? "detail"
                                  : check.kind == kTable ? "table"
                                                         : name_in(kKindNames, check.kind);
    all_pass = all_pass && passes;
    kinds.push_back({{"kind", name},
                     {"compared", check.parameters},
                     {"relative_error", check.error},
                     {"passed", passes}});
    table += fmt::format("{:<10} {:>10} {:>15.2e}  {}\n", name, check.parameters, check.error,
                         passes ? "ok" : "FAILED");
  }
  const Json report = {{"device", name_of(device)},
                       {"engine", name_of(options.engine)},
                       {"tolerance", check_options.tolerance},
                       {"passed", all_pass},
                       {"kinds", kinds}};
  print_result(options.json ? report.dump(2) + "\n" : table);
  if (!all_pass)
    print_error(fmt::format("a gradient is off by more than {:g}", check_options.tolerance));
  return all_pass ? kDone : kFailed;
}

}  // namespace bumpfit
