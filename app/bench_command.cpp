#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "app/setup.hpp"

namespace bumpfit {
namespace {

constexpr double kSecondsPerPart = 0.5;
constexpr std::size_t kFewestSamples = 5;
/// Short steps are timed in batches this long, as a run takes them.
constexpr double kSecondsPerBatch = 0.01;

struct Timing {
  double median, low, high;  ///< They are in milliseconds, and low and high are the quartiles.
};

Timing time_calls(const std::function<void()>& call, int calls_inside, std::optional<int> total) {
  call();
  std::vector<double> times;
  const Stopwatch whole;
  const auto is_enough = [&] {
    if (total) return !times.empty() && static_cast<int>(times.size()) * calls_inside >= *total;
    return times.size() >= kFewestSamples && whole.seconds() >= kSecondsPerPart;
  };
  while (!is_enough()) {
    const Stopwatch timer;
    call();
    times.push_back(1e3 * timer.seconds() / calls_inside);
  }
  std::ranges::sort(times);
  return {times[times.size() / 2], times[times.size() / 4], times[times.size() * 3 / 4]};
}

}  // namespace

ExitStatus run_bench(const Options& options) {
  Setup setup(options, Purpose::kProbe);
  Device device = options.device;
  const auto objective = open_device(setup.design, device, options.engine, setup.notes);
  setup.announce(options, device);
  const Design& design = setup.design;
  // A field with detail spends its time in the last stage on that, so that is the step to time.
  const bool has_detail = design.spec.field.detail.has_value();
  const auto optimizer = has_detail ? objective->make_detail_optimizer(design.plan.finest_detail)
                                    : objective->make_optimizer();
  Field start = design.start;
  start.detail.resize(design.problem.shape.detail.size());
  // A rate of 0 does all the work of a step but leaves the bumps, and so the workload, unchanged.
  optimizer->start({start}, Schedule{0, 1, 0, has_detail ? Method::kLbfgs : Method::kAdam});
  const double loss = design.problem.objective(optimizer->conclude());
  if (!optimizer->progress().finite)
    throw InputError(design.spec.name, "the loss is not finite, so no step can be timed");
  const Stopwatch one_step;
  optimizer->advance(1);
  const auto batch = static_cast<int>(
      std::clamp<double>(kSecondsPerBatch / one_step.seconds(), 1, Schedule::kMostStepsAtOnce));

  const std::optional<int> total = options.overrides.steps;
  const std::array<std::pair<const char*, Timing>, 3> parts = {
      {{"forward", time_calls([&] { objective->forward(); }, 1, total)},
       {"backward", time_calls([&] { objective->backward(); }, 1, total)},
       {"step", time_calls([&] { optimizer->advance(batch); }, batch, total)}}};

  Json report = {{"device", name_of(device)},          {"hardware", describe(device)},
                 {"engine", name_of(options.engine)},  {"vertices", design.problem.points.size()},
                 {"bumps", design.start.bumps.size()}, {"loss", loss}};
  std::string table = fmt::format("{:<10} {:>10}   {}\n", "", "median ms", "quartiles");
  for (const auto& [name, timing] : parts) {
    report["milliseconds"][name] = {
        {"median", timing.median}, {"low", timing.low}, {"high", timing.high}};
    table += fmt::format("{:<10} {:>10.4g}   {:.4g} to {:.4g}\n", name, timing.median, timing.low,
                         timing.high);
  }
  print_result(options.json ? report.dump(2) + "\n" : table);
  return kDone;
}

}  // namespace bumpfit
