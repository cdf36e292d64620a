// The checkpoints in an output folder, none of which is ever lost to another run.
#pragma once

#include "app/setup.hpp"

namespace bumpfit {

inline constexpr const char* kCheckpoint = "checkpoint.bin";

/// Finds a run's checkpoint, and keeps it up to date.
class CheckpointKeeper {
 public:
  CheckpointKeeper(const Options& options, Setup& setup);

  /// Returns this job's checkpoint, if the folder has one. Another job's is set aside or, under
  /// --resume, refused with a CheckpointError.
  std::optional<Checkpoint> find_start();
  void update(const StepSummary& summary, bool is_last);
  /// The run is over, and its files are written.
  void remove();

 private:
  const Options& options_;
  Setup& setup_;
  std::filesystem::path file_;
  std::uint64_t fingerprint_;
  Stopwatch clock_;
  double next_;
  double last_seconds_ = 0;
  int last_step_ = 0;
  bool has_warned_ = false;
};

/// Renames a folder's checkpoint to checkpoint-previous.bin, and numbers any that had that name.
void set_checkpoint_aside(const std::filesystem::path& folder);

}  // namespace bumpfit
