#pragma once

#include <filesystem>

#include "core/setup/spec.hpp"

namespace bumpfit {

/// Returns JSON that read_config reads back to the same bits, with one bump to a line. Paths are
/// written as seen from `folder`, or absolute if only the root lies above both.
std::string config_text(const Spec& spec, const std::filesystem::path& folder);

/// Returns all that steers a run but the bumps and the files' names. Checkpoints hold its hash, so
/// a new key must leave it as it is unless that key is set.
std::string settings_text(const Spec& spec);

/// Returns the JSON Schema of a config, for editors.
std::string schema_text();

}  // namespace bumpfit
