// The start that every command with a config shares.
#pragma once

#include <memory>

#include "app/console.hpp"
#include "app/options.hpp"
#include "core/job/job.hpp"
#include "core/verify/verify.hpp"

namespace bumpfit {

struct Setup {
  Console console;
  Notes notes;
  Job job;
  std::uint64_t fingerprint = 0;  ///< of a fit
  Device device = Device::kCpu;
  std::unique_ptr<Backend> backend;  ///< refers to job.problem, so a Setup stays where it is

  /// Loads the job, and prints nothing.
  Setup(const Options& options, Purpose purpose);
  Setup(const Setup&) = delete;
  Setup& operator=(const Setup&) = delete;

  /// Chooses the device and builds the engine.
  void open_device(const Options& options);
  /// Prints the notes so far, and what is about to run where.
  void announce(const Options& options);
};

std::filesystem::path output_folder(const Options& options);

/// For people.
std::string describe_surface(const Verification& checked, const Config& config);
std::string describe_scores(const LossCheck& check);

}  // namespace bumpfit
