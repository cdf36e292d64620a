// A checkpoint as a file.
#pragma once

#include <filesystem>
#include <functional>

#include "core/setup/spec.hpp"
#include "core/solve/checkpoint.hpp"

namespace bumpfit {

/// Version 3 adds conics to the layout of version 2. It also marks a run that read its inputs as
/// format version 2 does.
inline constexpr int kCheckpointVersion = 3;

/// The checkpoint is damaged, too new or of another problem, so the run can only start again.
struct CheckpointError : InputError {
  using InputError::InputError;
};

/// Hashes a spec as it was read, and the contents of its files, as that version of the format does.
/// It takes in nothing that bumpfit computes or chooses, so that a later release gets the same.
std::uint64_t fingerprint(const Spec& spec, int version = kCheckpointVersion);

/// `problem` is the fingerprint. The file appears whole or not at all.
void write_checkpoint(const std::filesystem::path& file, std::uint64_t problem,
                      Checkpoint checkpoint);

/// problem(version) gives the fingerprint. Throws InputError.
Checkpoint read_checkpoint(const std::filesystem::path& file,
                           const std::function<std::uint64_t(int)>& problem);

}  // namespace bumpfit
