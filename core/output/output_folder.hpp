// Writes a run's files.
#pragma once

#include <filesystem>
#include <string>

#include "core/output/outcome.hpp"
#include "core/support/stopwatch.hpp"

namespace bumpfit {

inline constexpr const char* kCheckpointName = "checkpoint.bin";

/// Creates the folder. Throws InputError if it cannot be written, or if an output would take the
/// place of one of the config's inputs.
void prepare_output_folder(const std::filesystem::path& folder, const Config& config);

/// Moves job.mesh to its new heights, writes every file, and checks the
/// exports by reading them back. None replaces an earlier one until all
/// are whole. Returns the text of report.json.
std::string write_outputs(const std::filesystem::path& folder, Job& job, Outcome& outcome,
                          Notes& notes, const Stopwatch& since_start);

}  // namespace bumpfit
