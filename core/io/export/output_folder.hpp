// Writes a run's files.
#pragma once

#include <filesystem>

#include "core/base/stopwatch.hpp"
#include "core/inspect/verify.hpp"
#include "core/io/export/exports.hpp"
#include "core/solve/solve.hpp"

namespace bumpfit {

/// Creates the folder. Throws FolderError if it cannot be written, or if an output would take the
/// place of one of the design's inputs.
void prepare_output_folder(const std::filesystem::path& folder, const Design& design);

struct Written {
  std::string report;  ///< This is the text of report.json.
  std::optional<SolidFigures> solid;
  std::optional<Verification> verification;  ///< There is one if the spec needs a check.
};

/// Judges the exports by reading them back, and writes every file or, if the notes then hold a
/// failure, all but the part. No file of an earlier run goes until all are whole.
Written write_outputs(const std::filesystem::path& folder, const Design& design,
                      const Result& result, Notes& notes, const Stopwatch& since_start);

}  // namespace bumpfit
