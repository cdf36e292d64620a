// A checkpoint as a file.
#pragma once

#include <filesystem>
#include <functional>

#include "core/design/checkpoint.hpp"
#include "core/design/spec.hpp"

namespace bumpfit {

inline constexpr int kCheckpointVersion = 2;

/// The checkpoint is damaged or belongs to another problem, so the run can only start again.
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
