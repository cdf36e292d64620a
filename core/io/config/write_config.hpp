#pragma once

#include <filesystem>

#include "core/design/spec.hpp"
#include "core/io/files/output_file.hpp"

namespace bumpfit {

/// Plain JSON that read_config reads back to the same bits, with one bump to a line. Paths are
/// written as seen from `folder`, or absolute if only the root lies above both.
void write_config(const Spec& spec, const std::filesystem::path& folder, OutputFile& out);

/// All that steers a run, but for the bumps and the files' names. A checkpoint holds its hash, so a
/// new key must leave it as it is unless that key is set.
std::string settings_text(const Spec& spec);

}  // namespace bumpfit
