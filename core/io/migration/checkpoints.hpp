// Checkpoints of earlier releases, which read a job's inputs as format version 1 does.
#pragma once

#include "core/io/config/read_config.hpp"
#include "core/solve/solve.hpp"

namespace bumpfit {

/// Returns what a checkpoint of this version holds as the job's fingerprint.
std::uint64_t old_fingerprint(const std::filesystem::path& config, const Overrides& overrides,
                              int version);

/// A run that an earlier release began, and whose inputs now read otherwise.
struct StrandedRun {
  Design design;  ///< It reads them as that release did.
  Solution solution;
  Notes notes;  ///< A failure says why the run cannot go on.
};

/// Returns the run that a checkpoint holds, if it is such a one of this job.
std::optional<StrandedRun> stranded_run(const std::filesystem::path& file,
                                        const std::filesystem::path& config,
                                        const Overrides& overrides);

}  // namespace bumpfit
