#include "app/checkpoints.hpp"

#include <fmt/format.h>

#include "core/io/export/checkpoint_file.hpp"
#include "core/io/migration/checkpoints.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrevious = "checkpoint-previous";

Checkpoint read_own(const fs::path& file, const Options& options, std::uint64_t own) {
  return read_checkpoint(file, [&](int version) {
    return version == kCheckpointVersion
               ? own
               : old_fingerprint(options.config, options.overrides, version);
  });
}

}  // namespace

CheckpointKeeper::CheckpointKeeper(const Options& options, Setup& setup)
    : options_(options),
      setup_(setup),
      file_(output_folder(options) / kCheckpoint),
      fingerprint_(fingerprint(setup.as_read)),
      next_(options.checkpoint_seconds) {}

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
      if (checkpoint.has_other_losses && stranded_run(entry, options_.config, options_.overrides))
        continue;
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
  // A run that will end within this share of the interval after one is due has little to lose.
  constexpr double kNearEnd = 0.5;
  const double now = clock_.seconds();
  const double pace = (now - std::exchange(last_seconds_, now)) /
                      (summary.step - std::exchange(last_step_, summary.step));
  const double end = now + pace * (summary.steps - summary.step);
  if (!is_last && (now < next_ || end < next_ + kNearEnd * options_.checkpoint_seconds)) return;
  const Stopwatch timer;
  try {
    if (auto checkpoint = summary.checkpoint())
      write_checkpoint(file_, fingerprint_, std::move(*checkpoint));
  } catch (const std::system_error& error) {
    if (!std::exchange(has_warned_, true))
      setup_.notes.warnings.push_back(fmt::format("{}; the run goes on", error.what()));
    setup_.console.show(setup_.notes);
  }
  if (options_.checkpoint_seconds > 0)
    next_ = clock_.seconds() +
            std::max<double>(options_.checkpoint_seconds, timer.seconds() / kMostTimeShare);
}

void CheckpointKeeper::remove() {
  std::error_code ignored;
  fs::remove(file_, ignored);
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
