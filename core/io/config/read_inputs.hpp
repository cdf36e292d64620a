// Fills a spec's inputs from the files that they name.
#pragma once

#include <filesystem>

#include "core/design/spec.hpp"

namespace bumpfit {

/// Throws InputError.
void read_inputs(Spec& spec, Notes& notes);

/// Returns every file that the spec names.
std::vector<std::filesystem::path> input_files(const Spec& spec);

}  // namespace bumpfit
