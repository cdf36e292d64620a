#include <fmt/core.h>

#include <atomic>
#include <csignal>

#include "app/commands.hpp"
#include "app/setup.hpp"
#include "core/output/output_folder.hpp"

namespace bumpfit {
namespace {

std::atomic<bool> stop_requested = false;  // NOLINT(*-avoid-non-const-global-variables)

/// The first signal ends the run in good order; a second one ends the program.
void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int) { stop_requested = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

Solution optimize(Setup& setup) {
  const OptimizerConfig& optimizer = setup.job.config.optimizer;
  SolverOptions options;
  options.schedule = {optimizer.learning_rate, optimizer.steps};
  options.on_progress = [&](const SolverStatus& status) {
    setup.console.progress(status);
    return !stop_requested;
  };
  Solution solution = solve(setup.job.problem, setup.job.start, *setup.backend, options);
  setup.console.end_progress();
  return solution;
}

void summarize_run(Setup& setup, const Outcome& outcome) {
  const Job& job = setup.job;
  const std::string units = job.config.units.empty() ? "" : " " + job.config.units;
  if (outcome.solution.steps > 0) {
    setup.console.say(
        fmt::format("{} steps in {:.3g} s", outcome.solution.steps, outcome.solution.seconds));
  }
  for (std::size_t k = 0; k < outcome.losses.size(); ++k) {
    const LossOutcome& loss = outcome.losses[k];
    std::string line = fmt::format("{}: loss {:.4g} -> {:.4g}", job.problem.losses[k].type(),
                                   loss.initial, loss.final);
    if (loss.error) {
      line += fmt::format(", RMSE {:.4g}{}, largest error {:.4g}{}", loss.error->rmse, units,
                          loss.error->max_error, units);
    }
    setup.console.say(line);
  }
  setup.console.say(fmt::format("field: {:.4g}{} peak to valley", outcome.peak_to_valley, units));
}

ExitStatus conclude(const Solution& solution) {
  if (solution.stop_reason == StopReason::kNotFinite) {
    print_error(fmt::format(
        "the run stopped being finite at step {}; the outputs hold its best state, from "
        "step {}. Lower optimizer.learning_rate, or check the weights and amplitudes",
        solution.steps, solution.best_step));
    return kFailed;
  }
  if (solution.stop_reason != StopReason::kInterrupted) return kDone;
  print_error(fmt::format("interrupted at step {}; the outputs hold the best state so far",
                          solution.steps));
  return kInterrupted;
}

}  // namespace

ExitStatus run_design(const Options& options) {
  const Stopwatch since_start;
  const bool fits = options.command == Command::kOptimize;
  Setup setup(options, fits ? Purpose::kFit : Purpose::kApply);
  Job& job = setup.job;
  const std::filesystem::path folder = options.output.value_or("out" / job.config.file.stem());
  setup.open_device(options);
  prepare_output_folder(folder, job.config);
  catch_interrupts();
  setup.announce(options);

  Solution solution;
  solution.field = job.start;
  if (fits) solution = optimize(setup);
  setup.backend.reset();
  check_radii(job, solution.field, setup.notes);
  Outcome outcome = assess(job, std::move(solution));
  outcome.device = name_of(setup.device);
  outcome.engine = name_of(options.engine);
  const std::string report = write_outputs(folder, job, outcome, setup.notes, since_start);

  setup.console.show(setup.notes);
  summarize_run(setup, outcome);
  setup.console.say(fmt::format("wrote {}", folder.string()));
  if (options.json) print_result(report);
  return conclude(outcome.solution);
}

}  // namespace bumpfit
