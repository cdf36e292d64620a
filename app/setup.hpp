// The start that every command with a config shares.
#pragma once

#include "app/console.hpp"
#include "app/options.hpp"
#include "core/inspect/verify.hpp"
#include "core/solve/solve.hpp"

namespace bumpfit {

struct Setup {
  Console console;
  Notes notes;
  Spec as_read;  ///< This is the spec before its files are read and its defaults resolved.
  Design design;

  /// Reads the config and its files, and prints nothing.
  Setup(const Options& options, Purpose purpose);

  /// Prints the notes so far, and what is about to run where.
  void announce(const Options& options, Device device);
};

std::filesystem::path output_folder(const Options& options);

/// Prints the failures as errors, and returns the status that they call for.
ExitStatus print_failures(const Notes& notes);

/// These two return text for people.
std::string describe_surface(const Verification& checked, const Spec& spec);
std::string describe_scores(const LossCheck& check);

}  // namespace bumpfit
