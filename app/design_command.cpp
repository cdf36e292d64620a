#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <ctime>

#include "app/checkpoints.hpp"
#include "core/io/export/earlier_run.hpp"
#include "core/io/export/output_folder.hpp"
#include "core/io/files/output_file.hpp"
#include "core/io/migration/checkpoints.hpp"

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

Result fit(const Options& given, CheckpointKeeper& keeper, Setup& setup) {
  const SolveOptions options{given.device, given.engine, keeper.find_start()};
  const auto on_start = [&](Device device) {
    setup.announce(given, device);
    if (const auto& from = options.resume_from)
      setup.console.say(fmt::format("going on from step {}", from->state.progress.step));
  };
  const auto on_step = [&](const StepSummary& summary) {
    const bool stops = stop_requested_at != 0;
    setup.console.show(setup.notes);
    setup.console.progress(summary);
    keeper.update(summary, stops);
    return !stops;
  };
  Result result = solve(setup.design, options, setup.notes, {on_start, on_step});
  if (result.unfinished)
    keeper.update({0, 0, {}, 0, 0, {}, [&] { return result.unfinished; }}, true);
  setup.console.end_progress();
  return result;
}

Result apply(const Options& given, Setup& setup) {
  setup.announce(given, given.device);
  Result result = assess(setup.design, {setup.design.start}, setup.notes);
  result.engine = given.engine;
  return result;
}

void summarize_lenslets(Setup& setup, const LensletReport& report) {
  setup.console.say(fmt::format(
      "lenslets: {} whole and {} cut by the edge, which leave {:.2g}% of the variance unexplained",
      report.whole, report.lenslets.size() - report.whole, 100 * report.unexplained));
  if (report.whole == 0) return setup.console.say("  only bumps.csv has the figures of cut ones");
  for (const LensletFigure& figure : report.figures) {
    const std::string units = figure.is_length ? setup.design.spec.units_suffix() : "";
    std::string text =
        figure.count == 0 ? "not determined" : fmt::format("{:.6g}{}", figure.mean, units);
    if (figure.count > 1) {
      text = fmt::format("mean {}, deviation {:.3g}, from {:.6g} to {:.6g}", text, figure.deviation,
                         figure.range.low, figure.range.high);
    }
    setup.console.say(fmt::format("  {}: {}", figure.title, text));
  }
}

void summarize_run(Setup& setup, const Result& result, const std::optional<Verification>& checked) {
  const Design& design = setup.design;
  const std::string units = design.spec.units_suffix();
  if (result.steps > 0) {
    setup.console.say(fmt::format("{} after {} steps in {:.3g} s",
                                  design.describe_field(std::to_string(result.field.bumps.size())),
                                  result.steps, result.seconds));
  }
  for (std::size_t k = 0; k < result.losses.size(); ++k) {
    const LossResult& loss = result.losses[k];
    std::string line = fmt::format("{}: loss {:.4g} -> {:.4g}", design.problem.losses[k].type->name,
                                   loss.initial, loss.final);
    if (loss.error) {
      line += fmt::format(", RMSE {:.4g}{}, largest error {:.4g}{}", loss.error->rmse, units,
                          loss.error->max_error, units);
    } else if (checked && !checked->losses[k].scores.empty()) {
      line += "; the export has " + describe_scores(checked->losses[k]);
    }
    setup.console.say(line);
  }
  setup.console.say(checked ? describe_surface(*checked, design.spec)
                            : fmt::format("field: {:.4g}{} peak to valley",
                                          range_of(result.heights).size(), units));
  if (result.lenslet_report && result.lenslet_report->is_measured)
    summarize_lenslets(setup, *result.lenslet_report);
}

ExitStatus write_stranded_run(const Options& options, StrandedRun run) {
  const Stopwatch since_start;
  const fs::path folder = output_folder(options);
  prepare_output_folder(folder, run.design);
  const FolderLock lock(folder);
  const Result result = assess(run.design, std::move(run.solution), run.notes);
  const Written written = write_outputs(folder, run.design, result, run.notes, since_start);
  set_checkpoint_aside(folder);
  if (options.json) print_result(written.report);
  return print_failures(run.notes);
}

}  // namespace

ExitStatus run_design(const Options& options) {
  const Stopwatch since_start;
  const bool fits = options.command == Command::kOptimize;
  const fs::path folder = output_folder(options);
  if (auto stranded = fits ? stranded_run(folder / kCheckpoint, options.config, options.overrides)
                           : std::nullopt)
    return write_stranded_run(options, std::move(*stranded));
  Setup setup(options, fits ? Purpose::kFit : Purpose::kApply);
  // A device that is missing fails here, before anything is written.
  std::ignore = describe(options.device);
  if (!fits && !options.output && holds_a_fit(folder)) {
    throw FolderError(
        folder, fmt::format("holds a fit, which this would replace; apply {} to export that one",
                            (folder / "result.json").string()));
  }
  prepare_output_folder(folder, setup.design);
  const FolderLock lock(folder);
  catch_interrupts();

  std::optional<CheckpointKeeper> keeper;
  const Result result =
      fits ? fit(options, keeper.emplace(options, setup), setup) : apply(options, setup);
  const Written written = write_outputs(folder, setup.design, result, setup.notes, since_start);
  const bool is_interrupted = result.stop_reason == StopReason::kInterrupted;
  if (keeper && !is_interrupted && !result.unfinished) keeper->remove();
  setup.console.show(setup.notes);
  summarize_run(setup, result, written.verification);
  if (const auto& solid = written.solid) {
    const std::string units = setup.design.spec.units_suffix();
    setup.console.say(fmt::format("solid: {:.4g}{} tall, and {:.4g}{} at its thinnest",
                                  solid->height, units, solid->thinnest, units));
  }
  setup.console.say(fmt::format("wrote {}{}", folder.string(),
                                setup.notes.failures.empty() ? "" : ", but no part"));
  if (options.json) print_result(written.report);
  const ExitStatus status = print_failures(setup.notes);
  if (!is_interrupted) return status;
  print_error(
      fmt::format("interrupted at step {}; the outputs hold the best state so far, and the same "
                  "command goes on",
                  result.steps));
  return kInterrupted;
}

}  // namespace bumpfit
