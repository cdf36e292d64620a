#include "app/checkpoints.hpp"

#include <fmt/format.h>

#include "core/io/export/checkpoint_file.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCheckpoint = "checkpoint.bin";
constexpr std::string_view kPrevious = "checkpoint-previous";
constexpr int kUsualCheckpointSeconds = 3;

Checkpoint read_own(const fs::path& file, const Options& options, std::uint64_t own) {
  return read_checkpoint(file, [&](int version) {
    return version == kCheckpointVersion
               ? own
               : fingerprint(read_old_job(options.config, options.overrides).hashed, version);
  });
}

Design prepared(Spec spec, Purpose purpose, Notes& notes) {
  read_inputs(spec, notes);
  return prepare(std::move(spec), purpose, notes);
}

/// Returns why a design is not the one that an old checkpoint's field was fitted to, or nothing.
std::optional<std::string> difference(const Options& options, const Spec& meant,
                                      const Field& field) {
  // Another order of operations changes a value by less than this share.
  constexpr double kRounding = 1e-7;
  // A colour profile that only restates sRGB changes a loss by less than this share.
  constexpr double kSameLoss = 1e-3;
  try {
    Notes ignored;
    const Design now = Setup(options, Purpose::kFit).design;
    const Design then = prepared(meant, Purpose::kFit, ignored);
    const std::vector<Vec3> before = displace(then, field).positions;
    const std::vector<Vec3> after = displace(now, field).positions;
    const auto is_in_place = [&](const Vec3& a, const Vec3& b) {
      return length(a - b) <= kRounding * then.problem.scales.length;
    };
    if (!std::ranges::equal(before, after, is_in_place) ||
        now.start.bumps.size() != then.start.bumps.size())
      return "the mesh, or the part of it that moves, now reads otherwise";
    const auto is_same = [](double a, double b) {
      return std::abs(a - b) <= kSameLoss * std::abs(a);
    };
    if (!std::ranges::equal(exact_values(then.problem, field).losses,
                            exact_values(now.problem, field).losses, is_same))
      return "a target now reads otherwise";
    return std::nullopt;
  } catch (const InputError& error) {
    return fmt::format("its job is now refused ({})", error.what());
  }
}

std::optional<StrandedRun> stranded_run(const fs::path& file, const Options& options) {
  std::optional<OldJob> job;
  Checkpoint checkpoint;
  try {
    if (std::error_code ignored; !fs::exists(file, ignored)) return std::nullopt;
    checkpoint = read_checkpoint(file, [&](int version) {
      if (version == kCheckpointVersion) throw CheckpointError(file, "is of this release");
      return fingerprint(job.emplace(read_old_job(options.config, options.overrides)).hashed,
                         version);
    });
  } catch (const InputError&) {
    return std::nullopt;
  }
  StrandedRun run;
  run.design = prepared(job.value().meant, Purpose::kApply, run.notes);
  const Progress& progress = checkpoint.state.progress;
  run.solution = {is_finite(progress.best_objective) ? checkpoint.state.best(run.design.problem)
                                                     : checkpoint.state.present(run.design.problem),
                  progress.step, progress.best_step, StopReason::kInterrupted};
  const std::optional<std::string> reason = difference(options, job->meant, run.solution.field);
  if (!reason) return std::nullopt;
  run.notes.failures.push_back(fmt::format(
      "{}: an earlier release began this run, and it cannot go on because {}. Its best state is "
      "written as result.json, which keeps the old reading. To start afresh, choose another folder "
      "with -o",
      file.string(), *reason));
  return run;
}

}  // namespace

CheckpointKeeper::CheckpointKeeper(const Options& options, Setup& setup)
    : options_(options),
      setup_(setup),
      file_(output_folder(options) / kCheckpoint),
      fingerprint_(fingerprint(setup.as_read)),
      next_(options.checkpoint_seconds.value_or(kUsualCheckpointSeconds)) {}

std::optional<Checkpoint> CheckpointKeeper::find_start() {
  const fs::path folder = file_.parent_path();
  std::optional<CheckpointError> refusal;
  try {
    if (fs::exists(file_)) return read_own(file_, options_, fingerprint_);
  } catch (const CheckpointError& error) {
    refusal = error;
  }
  std::optional<Checkpoint> found;
  fs::path source;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (found || !entry.path().filename().string().starts_with(kPrevious)) continue;
    try {
      Checkpoint checkpoint = read_own(entry, options_, fingerprint_);
      if (checkpoint.has_other_losses && stranded_run(entry, options_)) continue;
      found = std::move(checkpoint);
      source = entry;
    } catch (const InputError&) {
      continue;
    }
  }
  if (refusal && !found && options_.resume) throw CheckpointError(*refusal);
  if (refusal) {
    // The one that was found moves out of the way first, as it may hold the name that is needed.
    if (found) {
      const fs::path before = source;
      fs::rename(before, source += ".own");
    }
    set_checkpoint_aside(folder);
    setup_.notes.remarks.push_back(
        fmt::format("{}; it is kept as {}.bin", refusal->what(), kPrevious));
  } else if (!found && options_.resume) {
    setup_.notes.remarks.emplace_back(
        "there is no checkpoint, so the run starts from its beginning");
  }
  if (found) fs::rename(source, file_);
  return found;
}

void CheckpointKeeper::update(const StepSummary& summary, bool is_last) {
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
  if (const double seconds = options_.checkpoint_seconds.value_or(kUsualCheckpointSeconds);
      seconds > 0)
    next_ = clock_.seconds() + std::max(seconds, timer.seconds() / kMostTimeShare);
}

void CheckpointKeeper::remove() {
  std::error_code ignored;
  fs::remove(file_, ignored);
}

std::optional<StrandedRun> find_stranded_run(const Options& options) {
  return stranded_run(output_folder(options) / kCheckpoint, options);
}

void set_checkpoint_aside(const fs::path& folder) {
  const fs::path previous = folder / fmt::format("{}.bin", kPrevious);
  for (int number = 2; fs::exists(previous); ++number) {
    const fs::path numbered = folder / fmt::format("{}-{}.bin", kPrevious, number);
    if (!fs::exists(numbered)) fs::rename(previous, numbered);
  }
  fs::rename(folder / kCheckpoint, previous);
}

}  // namespace bumpfit
