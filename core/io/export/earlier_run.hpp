// Keeps an output folder to the files of one run.
#pragma once

#include <filesystem>
#include <vector>

#include "core/base/node.hpp"
#include "core/io/export/exports.hpp"

namespace bumpfit {

inline constexpr const char* kReport = "report.json";

/// Returns a report's "files": the hash of each finished draft, by the name that it will have.
Json manifest_of(const OutputFiles& files);

/// Returns the files that the folder's last run wrote, and that nobody has changed since.
std::vector<std::filesystem::path> files_of_earlier_run(const std::filesystem::path& folder);

/// Returns whether the folder's last run took any step.
bool holds_a_fit(const std::filesystem::path& folder);

/// Returns whether a run could write a part's file of this name.
bool is_export_name(const std::string& name);

}  // namespace bumpfit
