#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <ctime>

#include "app/commands.hpp"
#include "app/setup.hpp"
#include "core/base/text.hpp"
#include "core/io/files/folder_lock.hpp"
#include "core/io/output/checkpoint_file.hpp"
#include "core/io/output/output_folder.hpp"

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

/// Keeps a run's checkpoint file up to date.
class CheckpointKeeper {
 public:
  CheckpointKeeper(fs::path file, double seconds, Setup& setup)
      : file_(std::move(file)),
        seconds_(seconds),
        setup_(setup),
        fingerprint_(fingerprint(setup.as_read)) {}

  std::optional<Checkpoint> find_start(bool resumes) {
    std::error_code ignored;
    const bool is_there = fs::exists(file_, ignored);
    if (resumes && is_there)
      return read_checkpoint(file_,
                             [&](int version) { return fingerprint(setup_.as_read, version); });
    if (resumes) {
      setup_.notes.remarks.emplace_back(
          "there is no checkpoint, so the run starts from its beginning");
    } else if (is_there) {
      setup_.notes.warnings.push_back(fmt::format(
          "{} holds an unfinished run, which this one replaces; --resume would go on with it",
          file_.string()));
    }
    return std::nullopt;
  }

  void update(const StepSummary& summary, bool is_last) {
    // Large checkpoints are written less often, so that they take at most this share of the time.
    constexpr double kMostTimeShare = 0.1;
    if (!is_last && clock_.seconds() < next_) return;
    const Stopwatch timer;
    try {
      if (auto checkpoint = summary.checkpoint())
        write_checkpoint(file_, fingerprint_, std::move(*checkpoint));
    } catch (const std::system_error& error) {
      if (!std::exchange(has_warned_, true))
        setup_.notes.warnings.push_back(fmt::format("{}; the run goes on", error.what()));
      setup_.console.show(setup_.notes);
    }
    if (seconds_ > 0)
      next_ = clock_.seconds() + std::max(seconds_, timer.seconds() / kMostTimeShare);
  }

 private:
  fs::path file_;
  double seconds_;
  Setup& setup_;
  std::uint64_t fingerprint_;
  Stopwatch clock_;
  double next_ = seconds_;
  bool has_warned_ = false;
};

Result fit(const Options& given, const fs::path& checkpoint, Setup& setup) {
  CheckpointKeeper keeper(checkpoint, given.checkpoint_seconds.value_or(3), setup);
  const SolveOptions options{given.device, given.engine, keeper.find_start(given.resume)};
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
  // A device that is missing fails here, before anything is written.
  std::ignore = describe(options.device);
  const fs::path folder = output_folder(options);
  prepare_output_folder(folder, setup.design);
  const FolderLock lock(folder);
  catch_interrupts();

  const fs::path checkpoint = folder / kCheckpointName;
  const Result result = fits ? fit(options, checkpoint, setup) : apply(options, setup);
  const Written written = write_outputs(folder, setup.design, result, setup.notes, since_start);
  if (std::error_code ignored;
      fits && result.stop_reason != StopReason::kInterrupted && !result.unfinished)
    fs::remove(checkpoint, ignored);
  setup.console.show(setup.notes);
  summarize_run(setup, result, written.verification);
  if (const auto& solid = written.solid) {
    const std::string units = plain_text(setup.design.spec.units_suffix());
    setup.console.say(fmt::format("solid: {:.4g}{} tall, and {:.4g}{} at its thinnest",
                                  solid->height, units, solid->thinnest, units));
  }
  setup.console.say(fmt::format("wrote {}", folder.string()));
  if (options.json) print_result(written.report);
  return conclude(result);
}

}  // namespace bumpfit
