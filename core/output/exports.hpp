// The files that a config's `export` asks for.
#pragma once

#include <map>

#include "core/output/outcome.hpp"
#include "core/support/output_file.hpp"

namespace bumpfit {

/// By their names in the output folder.
using OutputFiles = std::map<std::string, OutputFile>;

std::vector<std::string> export_names(const Config& config);

/// The job's mesh has its final heights, and `surface` is its OBJ. Adds the files' figures to the
/// outcome.
void write_exports(const Job& job, const std::filesystem::path& surface, OutputFiles& files,
                   Outcome& outcome, Notes& notes);

/// Of an earlier run, which this one does not replace.
void warn_of_stale_exports(const std::filesystem::path& folder, const OutputFiles& files,
                           Notes& notes);

}  // namespace bumpfit
