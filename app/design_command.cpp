#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "app/commands.hpp"
#include "app/setup.hpp"
#include "core/job/lenslets.hpp"
#include "core/job/plan.hpp"
#include "core/output/output_folder.hpp"
#include "core/support/folder_lock.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

std::atomic<std::time_t> stop_requested_at = 0;  // NOLINT(*-avoid-non-const-global-variables)

/// A signal ends the run in good order, and one that comes seconds later ends the program. A quick
/// repeat does not count, as `timeout` sends each signal twice.
void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int) {
    std::time_t first = 0;
    const std::time_t now = std::time(nullptr);
    if (!stop_requested_at.compare_exchange_strong(first, now) && now > first + 1)
      std::_Exit(kInterrupted);
  };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A limit on file sizes is then an error like a full disk, and a closed pipe ends no run.
  action.sa_handler = SIG_IGN;
  action.sa_flags = 0;
  sigaction(SIGXFSZ, &action, nullptr);
  sigaction(SIGPIPE, &action, nullptr);
}

void keep_checkpoints(const Options& given, const fs::path& file, Setup& setup,
                      SolverOptions& options) {
  std::error_code ignored;
  const bool is_there = fs::exists(file, ignored);
  if (given.resume && is_there) {
    options.resume_from = read_checkpoint(file, setup.fingerprint);
    setup.console.say(
        fmt::format("going on from step {}", options.resume_from->state.progress.step));
  } else if (given.resume) {
    setup.console.say("there is no checkpoint, so the run starts from its beginning");
  } else if (is_there) {
    setup.notes.warnings.push_back(fmt::format(
        "{} holds an unfinished run, which this one replaces; --resume would go on with it",
        file.string()));
    setup.console.show(setup.notes);
  }
  options.checkpoint_seconds = given.checkpoint_seconds.value_or(options.checkpoint_seconds);
  options.on_checkpoint = [&setup, file, has_warned = false](Checkpoint checkpoint) mutable {
    try {
      write_checkpoint(file, setup.fingerprint, std::move(checkpoint));
    } catch (const std::system_error& error) {
      if (std::exchange(has_warned, true)) return;
      setup.notes.warnings.push_back(fmt::format("{}; the run goes on", error.what()));
      setup.console.show(setup.notes);
    }
  };
}

Solution optimize(const Options& given, const fs::path& checkpoint, Setup& setup) {
  SolverOptions options = solver_options(setup.job);
  keep_checkpoints(given, checkpoint, setup, options);
  options.on_progress = [&](const SolverStatus& status) {
    setup.console.progress(status);
    return stop_requested_at == 0;
  };
  Solution solution = solve(setup.job.problem, setup.job.start, *setup.backend, options);
  setup.console.end_progress();
  return solution;
}

void explain_count(const Job& job, const Solution& solution, Notes& notes) {
  const std::optional<GrowConfig>& grow = job.config.grow;
  if (!grow || solution.steps == 0) return;
  if (solution.stop_reason == StopReason::kSteps && solution.field.bumps.size() < grow->count) {
    notes.remarks.emplace_back("more bumps than these did not lower the loss");
  }
  const bool gave_up =
      solution.stop_reason == StopReason::kCount || solution.stop_reason == StopReason::kPlateau;
  if (gave_up && grow->until_rmse) {
    notes.warnings.push_back(
        fmt::format("grow.until_rmse: {} was not reached before grow.{} ended the growth",
                    *grow->until_rmse, name_of(solution.stop_reason)));
  }
}

void summarize_run(Setup& setup, const Outcome& outcome) {
  const Job& job = setup.job;
  const std::string units = job.config.units_suffix();
  if (outcome.solution.steps > 0) {
    setup.console.say(fmt::format("{} bumps after {} steps in {:.3g} s",
                                  outcome.solution.field.bumps.size(), outcome.solution.steps,
                                  outcome.solution.seconds));
  }
  for (std::size_t k = 0; k < outcome.losses.size(); ++k) {
    const LossOutcome& loss = outcome.losses[k];
    std::string line = fmt::format("{}: loss {:.4g} -> {:.4g}", job.problem.losses[k].type(),
                                   loss.initial, loss.final);
    if (loss.error) {
      line += fmt::format(", RMSE {:.4g}{}, largest error {:.4g}{}", loss.error->rmse, units,
                          loss.error->max_error, units);
    } else if (outcome.verification && !outcome.verification->losses[k].scores.empty()) {
      line += "; the export has " + describe_scores(outcome.verification->losses[k]);
    }
    setup.console.say(line);
  }
  setup.console.say(outcome.verification ? describe_surface(*outcome.verification, job.config)
                                         : fmt::format("field: {:.4g}{} peak to valley",
                                                       outcome.peak_to_valley, units));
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
  print_error(fmt::format(
      "interrupted at step {}; the outputs hold the best state so far, and --resume goes on",
      solution.steps));
  return kInterrupted;
}

}  // namespace

ExitStatus run_design(const Options& options) {
  const Stopwatch since_start;
  const bool fits = options.command == Command::kOptimize;
  Setup setup(options, fits ? Purpose::kFit : Purpose::kApply);
  Job& job = setup.job;
  const std::filesystem::path folder = output_folder(options);
  setup.open_device(options);
  prepare_output_folder(folder, job.config);
  const FolderLock lock(folder);
  catch_interrupts();
  setup.announce(options);

  Solution solution;
  solution.field = job.start;
  const fs::path checkpoint = folder / kCheckpointName;
  if (fits) solution = optimize(options, checkpoint, setup);
  setup.backend.reset();
  check_radii(job, solution.field, setup.notes);
  check_diffraction(job, solution.field, setup.notes);
  explain_count(job, solution, setup.notes);
  Outcome outcome = assess(job, std::move(solution));
  outcome.device = name_of(setup.device);
  outcome.engine = name_of(options.engine);
  const std::string report = write_outputs(folder, job, outcome, setup.notes, since_start);
  if (std::error_code ignored; fits && outcome.solution.stop_reason != StopReason::kInterrupted)
    fs::remove(checkpoint, ignored);

  setup.console.show(setup.notes);
  summarize_run(setup, outcome);
  setup.console.say(fmt::format("wrote {}", folder.string()));
  if (options.json) print_result(report);
  return conclude(outcome.solution);
}

}  // namespace bumpfit
